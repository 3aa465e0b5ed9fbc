/*
 * approximate.h
 *	  Running an approximate search, from one strategy to the next.
 */
#ifndef HNSWF_APPROXIMATE_H
#define HNSWF_APPROXIMATE_H

#include "search/strategy.h"

typedef struct HnswfApproximateSearch
{
	HnswfSearchContext context;
	HnswfStrategy first_strategy;
	void *states[HNSWF_KIND_EXACT]; /* of each kind that has started */
	bool walked;
} HnswfApproximateSearch;

/* Chooses a strategy.  Allocates in the current context, now and later. */
extern HnswfApproximateSearch *
hnswf_approximate_create(HnswfMatcher *matcher, const HnswfQuery *query,
						 double selectivity, const HnswfSettings *settings,
						 Size memory);

/*
 * Searches for "wanted" rows, and returns all that the present strategy has
 * found: at least that many.  Returns NULL once the strategy has become exact.
 */
extern const HnswfPool *hnswf_approximate_run(HnswfApproximateSearch *search,
											  int wanted);

#endif
