/*
 * repair.h
 *	  Taking dead nodes out of the graph.
 */
#ifndef HNSWF_REPAIR_H
#define HNSWF_REPAIR_H

#include "graph/nodeset.h"
#include "store/store.h"

/*
 * Replaces the links from live nodes to dead ones, in every layer.  Nodes left
 * with too few neighbors are added to "isolated", to be linked afresh.
 */
extern void hnswf_repair_graph(HnswfStore *store, const HnswfNodeSet *dead,
							   BufferAccessStrategy ring,
							   HnswfNodeSet *isolated);

/* Moves the entry point to a node of the highest level, unless it is live. */
extern void hnswf_repair_entry(HnswfStore *store);

#endif
