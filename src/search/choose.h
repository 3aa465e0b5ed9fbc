/*
 * choose.h
 *	  The cost model, and the choice of strategy.
 *
 * Costs are nanoseconds on the machine that the model was fitted on, but are
 * computed from counts alone, so a scan's choices never depend on its timing.
 */
#ifndef HNSWF_CHOOSE_H
#define HNSWF_CHOOSE_H

#include "search/effort.h"
#include "store/store.h"

typedef struct HnswfOutlook
{
	double rows;
	double wanted;
	double selectivity;
	double nearby;	/* selectivity around the query */
	double density; /* selectivity where the matches are */

	/* If the filter fixes a linked column; otherwise -1. */
	int linked_column;
	double within_subgraph; /* selectivity of the rest of the filter there */

	double cold_share; /* of page accesses, those that miss shared buffers */
} HnswfOutlook;

/* Infinite if the strategy does not apply or would miss the target recall. */
extern double hnswf_strategy_cost(const HnswfStore *store,
								  HnswfStrategy strategy,
								  const HnswfOutlook *outlook);

/* The cheapest strategy from "first" on, in the order of their enum. */
extern HnswfStrategy hnswf_choose(const HnswfStore *store,
								  const HnswfOutlook *outlook,
								  HnswfStrategy first, double *cost);

/* What the store's tally of work has cost, if a traversal did it. */
extern double hnswf_work_cost(const HnswfStore *store, double cold_share);

/* Whether the settings leave any room for approximation. */
extern bool hnswf_may_approximate(void);

#endif
