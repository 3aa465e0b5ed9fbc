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
	int width; /* ef_construction */
	HnswfBeam *beam;
	HnswfSelector *selector;
	HnswfQueue crowd; /* an overfull list */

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

/*
 * These search an HNSW layer, layer 0 from a node known to be near, and from
 * seeds the subgraph of a linked column.
 */
extern void hnswf_find_neighbors(HnswfLinker *linker, int layer);
extern void hnswf_find_neighbors_near(HnswfLinker *linker, HnswfNode seed);
extern void hnswf_find_linked_neighbors(HnswfLinker *linker, int column,
										uint64 key, const HnswfLinks *seeds);

/*
 * Links the node with what the last search found, in both directions.  Returns
 * false if none of its neighbors is live by then, so that VACUUM may have
 * missed the links to it.
 */
extern bool hnswf_connect(HnswfLinker *linker);

/* Follows hnswf_connect() in layer 0, and links the node's other layers. */
extern void hnswf_link_upper_layers(HnswfLinker *linker);

#endif
