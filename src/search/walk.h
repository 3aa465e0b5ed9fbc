/*
 * walk.h
 *	  The strategies that walk the graph, and when they stop.
 */
#ifndef HNSWF_WALK_H
#define HNSWF_WALK_H

#include "graph/beam.h"
#include "search/strategy.h"

typedef struct HnswfWalkOptions
{
	HnswfAcornExpansion expansion;
	double selectivity;
	HnswfSubgraph subgraph;
	HnswfNode hidden; /* a node to keep out of the walk, or HNSWF_NO_NODE */
} HnswfWalkOptions;

/* How one strategy's walk differs from the others'. */
struct HnswfWalkRules
{
	/* How to apply a filter; NULL to ignore it. */
	HnswfPolicy (*policy)(HnswfMatcher *matcher,
						  const HnswfWalkOptions *options);

	/* Do the nodes that it reaches pass at the filter's local selectivity? */
	bool samples_filter;

	bool in_subgraph;
};

/* Descends as far as the walk gains from.  HNSWF_NO_NODE if nowhere. */
extern HnswfNode hnswf_descend_for_walk(HnswfBeam *beam,
										const HnswfQuery *query,
										const HnswfWalkRules *rules);

/*
 * Starts the beam, which the caller then runs, at the node where the descent
 * ended.  Allocates in the current context.
 */
extern void hnswf_seed_walk(HnswfBeam *beam, const HnswfQuery *query,
							HnswfMatcher *matcher, const HnswfWalkRules *rules,
							const HnswfWalkOptions *options, HnswfNode start);

/* For HnswfStrategyRoutine. */
extern void *hnswf_walk_start(HnswfSearchContext *context);
extern int hnswf_walk_nearest_cells(void *state, uint32 *cells, int max);
extern HnswfRunResult hnswf_walk_run(void *state, const HnswfPool **found);

#endif
