/*
 * subgraph.h
 *	  Finding a way into the subgraph of one value of a linked column.
 */
#ifndef HNSWF_SUBGRAPH_H
#define HNSWF_SUBGRAPH_H

#include "search/matcher.h"
#include "store/links.h"

typedef struct HnswfSubgraph
{
	int column;
	uint64 key;
} HnswfSubgraph;

/* Passes the subgraph's rows.  One chunk in the current context. */
extern HnswfFilter *hnswf_subgraph_filter(const HnswfStore *store,
										  HnswfSubgraph subgraph);

/*
 * Finds some nodes of the subgraph near the query, other than "except".  "near"
 * is any node near the query, or HNSWF_NO_NODE.
 */
extern void hnswf_subgraph_seeds(HnswfStore *store, const HnswfQuery *query,
								 HnswfSubgraph subgraph, HnswfNode near,
								 HnswfNode except, HnswfLinks *seeds);

#endif
