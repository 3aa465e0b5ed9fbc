/*
 * exact.h
 *	  Every matching row, nearest first, read under locks.
 */
#ifndef HNSWF_EXACT_H
#define HNSWF_EXACT_H

#include "graph/nodeset.h"
#include "graph/queue.h"
#include "search/matcher.h"

typedef struct HnswfExact HnswfExact;

/*
 * If "certain", rows are scored by lower bounds on their distances instead of
 * by estimates.  "skip" may be NULL.
 */
extern HnswfExact *hnswf_exact_create(HnswfMatcher *matcher,
									  const HnswfQuery *query, bool certain,
									  const HnswfNodeSet *skip, Size memory);

/* A heap of the rows that come next, which may be empty though more follow. */
extern const HnswfQueue *hnswf_exact_upcoming(const HnswfExact *exact);

/* Before the first row: those certain to be farther may be left out. */
extern void hnswf_exact_set_limit(HnswfExact *exact, double distance);

/* About how many the codes cannot place beyond it; NaN if that is unknown. */
extern double hnswf_exact_rows_within(const HnswfExact *exact);

/* HNSWF_FARTHEST when there are no more. */
extern HnswfScored hnswf_exact_next(HnswfExact *exact);

#endif
