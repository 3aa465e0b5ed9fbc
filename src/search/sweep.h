/*
 * sweep.h
 *	  The strategy that scores the matching rows of the nearest cells.
 */
#ifndef HNSWF_SWEEP_H
#define HNSWF_SWEEP_H

#include "search/strategy.h"

typedef struct HnswfSweep HnswfSweep;

extern HnswfSweep *hnswf_sweep_create(HnswfMatcher *matcher,
									  const HnswfQuery *query);

/*
 * Goes on until about "patience" matching rows in a row have added nothing to
 * the nearest "wanted".  Returns false if it ran out of cells, or had kept
 * "max_rows", before that; or if it may have dropped a row that is wanted.
 */
extern bool hnswf_sweep_advance(HnswfSweep *sweep, int wanted, double patience,
								int max_rows);
extern const HnswfPool *hnswf_sweep_results(const HnswfSweep *sweep);

/* For HnswfStrategyRoutine. */
extern void *hnswf_sweep_start(HnswfSearchContext *context);
extern int hnswf_sweep_nearest_cells(void *state, uint32 *cells, int max);
extern HnswfRunResult hnswf_sweep_run(void *state, const HnswfPool **found);

#endif
