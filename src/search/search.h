/*
 * search.h
 *	  The stream of candidates that an ordered scan reranks.
 *
 * Every matching node comes exactly once.  The stream knows nothing of the
 * LIMIT: it works in stages, each good for more rows than the last, so that the
 * pages of one query all see the same order.
 */
#ifndef HNSWF_SEARCH_H
#define HNSWF_SEARCH_H

#include "search/matcher.h"

typedef struct HnswfSearch HnswfSearch;

typedef struct HnswfCandidate
{
	HnswfNode node;

	/*
	 * On the operator's result, for this candidate and all after it.  Certain
	 * in an exact search, and otherwise likely.
	 */
	double lower_bound;

	/* In an approximate search: it has the code of the candidate before it. */
	bool is_copy;

	/* Thousands of candidates after it may be exactly at the bound. */
	bool may_tie;
} HnswfCandidate;

/* Exact if "settings" is NULL.  Allocates in the current context, now and
 * later. */
extern HnswfSearch *hnswf_search_create(HnswfMatcher *matcher,
										const HnswfQuery *query,
										double selectivity,
										const HnswfSettings *settings,
										Size memory);

/* Before the first candidate: those certain to be farther are not wanted. */
extern void hnswf_search_set_limit(HnswfSearch *search, double distance);

/* About how many candidates are within that limit; NaN if that is unknown. */
extern double hnswf_search_rows_within(const HnswfSearch *search);

/* Searches far enough for the n-th candidate to be right, if it has not yet. */
extern void hnswf_search_require(HnswfSearch *search, int64 n);

/*
 * NULL if no other candidate is likely to be nearer than those taken so far;
 * then hnswf_search_go_on() makes more, and returns false if there are none.
 */
extern const HnswfCandidate *hnswf_search_peek(HnswfSearch *search);
extern bool hnswf_search_go_on(HnswfSearch *search);

/* Consumes the candidate.  False if it is no live, matching row after all. */
extern bool hnswf_search_take(HnswfSearch *search, ItemPointer tid);

/*
 * The TIDs of the present candidate and of some that are likely to follow, up
 * to "max" in all.  It leaves out those that seem to be beyond "limit".
 */
extern int hnswf_search_upcoming(HnswfSearch *search, double limit,
								 ItemPointerData *tids, int max);

extern HnswfStrategy hnswf_search_first_strategy(const HnswfSearch *search);
extern HnswfStrategy hnswf_search_strategy(const HnswfSearch *search);

#endif
