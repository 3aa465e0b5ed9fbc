/*
 * select.h
 *	  HNSW's heuristic for choosing diverse neighbors.
 */
#ifndef HNSWF_SELECT_H
#define HNSWF_SELECT_H

#include "graph/queue.h"
#include "store/links.h"

typedef struct HnswfSelector HnswfSelector;

extern HnswfSelector *hnswf_selector_create(HnswfStore *store);

/* Makes this node the one to choose for; returns its code, until the next. */
extern const HnswfCode *hnswf_selector_own(HnswfSelector *selector,
										   HnswfNode owner);

/* Appends the nodes, scored by their distance from the owner. */
extern void hnswf_selector_score(HnswfSelector *selector,
								 const HnswfNode *nodes, int n,
								 HnswfQueue *scored);

/*
 * Adds candidates, which come nearest first, to "links" until it has "limit",
 * skipping those that are nearer to one of the links than to the owner.
 */
extern void hnswf_select(HnswfSelector *selector, const HnswfCode *owner,
						 const HnswfQueue *candidates, int limit,
						 HnswfLinks *links);

/* Adds the nearest of the skipped candidates until "links" has "goal". */
extern void hnswf_top_up(const HnswfQueue *candidates, int goal,
						 HnswfLinks *links);

extern bool hnswf_is_copy(HnswfStore *store, HnswfNode node,
						  const HnswfCode *code);

#endif
