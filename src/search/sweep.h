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

	HnswfCellOrder *order;
	uint32 ncells; /* visited so far */
	double matches;
	double pairs; /* of matches that share a cell, in either order */

	/* One batch is being fetched while the other is scored. */
	HnswfBatch batches[2];
	int fetching;
} HnswfSweep;

extern HnswfSweep *hnswf_sweep_create(HnswfMatcher *matcher,
									  const HnswfQuery *query);

/*
 * Goes on until "patience" matching rows in a row, or more after a long search,
 * have added nothing to the nearest "wanted".  Returns false if it ran out of
 * cells, or had found "max_rows", before that.
 */
extern bool hnswf_sweep_run(HnswfSweep *sweep, int wanted, double patience,
							int max_rows);

extern bool hnswf_sweep_is_complete(HnswfSweep *sweep);

/* The selectivity of the filter in the places where it has matches. */
extern double hnswf_sweep_density(const HnswfSweep *sweep);

#endif
