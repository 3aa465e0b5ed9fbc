/*
 * traverse.h
 *	  The filtered graph traversals, as policies of the beam.
 */
#ifndef HNSWF_TRAVERSE_H
#define HNSWF_TRAVERSE_H

#include "graph/beam.h"
#include "search/matcher.h"

/* The subgraph of one value of a linked column. */
typedef struct HnswfSubgraph
{
	int column;
	uint64 key;
} HnswfSubgraph;

typedef struct HnswfRoute
{
	HnswfStrategy strategy; /* gate, acorn, fused, linked or post */
	HnswfAcornExpansion expansion;
	double selectivity;
	HnswfSubgraph subgraph;
} HnswfRoute;

/* Descends as far as the strategy gains from.  HNSWF_NO_NODE if nowhere. */
extern HnswfNode hnswf_land(HnswfBeam *beam, const HnswfQuery *query,
							HnswfStrategy strategy);

/*
 * Starts the beam, which the caller then runs.  "landing" is where the descent
 * ended.  Allocates in the current context.
 */
extern void hnswf_traverse(HnswfBeam *beam, const HnswfQuery *query,
						   HnswfMatcher *matcher, const HnswfRoute *route,
						   HnswfNode landing);

/* Finds some nodes of the subgraph near the query, other than "except". */
extern void hnswf_subgraph_seeds(HnswfStore *store, const HnswfQuery *query,
								 HnswfSubgraph subgraph, HnswfNode landing,
								 HnswfNode except, HnswfLinks *seeds);

#endif
