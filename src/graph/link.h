/*
 * link.h
 *	  Linking a node into the graph: HNSW's INSERT.
 */
#ifndef HNSWF_LINK_H
#define HNSWF_LINK_H

#include "graph/beam.h"
#include "graph/select.h"

typedef struct HnswfLinker
{
	HnswfStore *store;
	int width;	   /* ef_construction */
	bool all_live; /* in a build, no link is stale and no node dies */
	HnswfBeam *beam;
	HnswfSelector *selector;
	HnswfQueue overfull; /* an overfull list */

	/* The row being linked.  Its node may be set once it has a slot. */
	HnswfCode *code;
	HnswfQuery *query;
	HnswfNode node;
	uint64 key; /* in the linked column being searched */

	/* What the last search found, nearest first. */
	int layer;
	HnswfNode entry; /* where it began */
	HnswfQueue neighbors;
	HnswfNode copy; /* a node with the same vector, if it met one */
} HnswfLinker;

/* The store's dimensions must be known. */
extern HnswfLinker *hnswf_linker_create(HnswfStore *store);

/* Begins with a row that is stored, or that is about to be. */
extern void hnswf_linker_take_node(HnswfLinker *linker, HnswfNode node);
extern void hnswf_linker_take_code(HnswfLinker *linker, const HnswfCode *code);

/* These search a layer from the entry point, and layer 0 from a near node. */
extern void hnswf_find_neighbors(HnswfLinker *linker, int layer);
extern void hnswf_find_neighbors_near(HnswfLinker *linker, HnswfNode seed);

/*
 * After a search of layer 0, links the stored node in all its layers, and makes
 * it the entry point if it tops the graph.  No buffer lock may be held.
 */
extern void hnswf_link_node(HnswfLinker *linker);

/* Searches the subgraph of a linked column from the seeds, and links there. */
extern void hnswf_link_in_subgraph(HnswfLinker *linker, int column, uint64 key,
								   const HnswfLinks *seeds);

#endif
