/*
 * precision.h
 *	  How well the codes tell a search's results from its other rows.
 */
#ifndef HNSWF_PRECISION_H
#define HNSWF_PRECISION_H

#include "search/strategy.h"

/* Rows within the error bound, for each result, that count as too many. */
#define HNSWF_MAX_INDISTINCT 4

/* How far off a node's estimate is likely to be, at most. */
extern float hnswf_likely_margin(const HnswfSearchContext *context,
								 HnswfScored scored);

/* The farthest estimate that could still turn out to be among the results. */
extern HnswfScored hnswf_error_bound(const HnswfSearchContext *context,
									 const HnswfPool *found);

/*
 * If too many rows are within that bound, returns where the last of them is in
 * the pool, and otherwise 0.  The order of such rows is noise, and so are the
 * links among them, which were chosen by the same codes.
 */
extern int hnswf_last_indistinct(const HnswfSearchContext *context,
								 const HnswfPool *found);

#endif
