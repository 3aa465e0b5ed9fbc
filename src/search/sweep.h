/*
 * sweep.h
 *	  The strategy that scores the matching rows of the nearest cells.
 */
#ifndef HNSWF_SWEEP_H
#define HNSWF_SWEEP_H

#include "search/strategy.h"

/* For HnswfStrategyRoutine. */
extern void *hnswf_sweep_start(HnswfSearchContext *context);
extern int hnswf_sweep_nearest_cells(void *state, uint32 *cells, int max);
extern HnswfRunResult hnswf_sweep_run(void *state, const HnswfPool **found);

#endif
