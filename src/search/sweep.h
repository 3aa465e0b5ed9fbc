/*
 * sweep.h
 *	  Scoring the matching rows of the nearest cells.
 */
#ifndef HNSWF_SWEEP_H
#define HNSWF_SWEEP_H

#include "graph/pool.h"
#include "search/cellorder.h"
#include "search/matcher.h"
#include "store/codes.h"

typedef struct HnswfSweep
{
	HnswfMatcher *matcher;
	const HnswfQuery *query;
	HnswfPool found;
	int at_least; /* rows to find before stopping; the caller may raise it */

	HnswfScored ceiling; /* farther rows are dropped */
	int dropped;		 /* since the last gain */

	HnswfCellOrder *order;
	uint32 ncells; /* visited so far */
	uint32 barren; /* the last so many had no match */
	bool screened; /* whether digests have thinned out the order */
	int64 rows;	   /* in the visited cells */
	int64 matches;
	int64 mates; /* other rows in a match's cell, summed over the matches */
	int64 matching_mates;

	/* One batch is being fetched while the other is scored. */
	HnswfBatch batches[2];
	int fetching;
} HnswfSweep;

extern HnswfSweep *hnswf_sweep_create(HnswfMatcher *matcher,
									  const HnswfQuery *query);

/*
 * Goes on until about "patience" matching rows in a row have added nothing to
 * the nearest "wanted".  Returns false if it ran out of cells, or had kept
 * "max_rows", before that; or if it may have dropped a row that is wanted.
 */
extern bool hnswf_sweep_run(HnswfSweep *sweep, int wanted, double patience,
							int max_rows);

/* From now on, drops the rows beyond the n-th nearest of those it has. */
extern void hnswf_sweep_set_ceiling(HnswfSweep *sweep, int n);

/* Is it out of cells that could match, with as many rows kept as wanted? */
extern bool hnswf_sweep_is_complete(HnswfSweep *sweep);

/* The selectivity of the filter in the places where it has matches. */
extern double hnswf_sweep_density(const HnswfSweep *sweep);

#endif
