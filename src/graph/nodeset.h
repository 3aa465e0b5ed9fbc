/*
 * nodeset.h
 *	  A set of nodes, kept as a slot mask for each cell that has been touched.
 *
 * A search stays within few cells, so the masks fit the CPU's cache and are
 * quick to clear, however large the index.
 */
#ifndef HNSWF_NODESET_H
#define HNSWF_NODESET_H

#include "store/format.h"

typedef struct HnswfNodeSet
{
	uint32 max_cell;
	uint32 *position; /* by cell: where its mask is, or 0 */
	uint32 n;
	uint32 capacity;
	uint32 *cells;		  /* both by position, from 1 to n */
	HnswfSlotMask *masks; /* the first stays empty */
} HnswfNodeSet;

/* The set stays in the context that is current now. */
extern void hnswf_nodeset_init(HnswfNodeSet *set);

/* Empties the set, and makes it able to hold cells up to "ncells". */
extern void hnswf_nodeset_reset(HnswfNodeSet *set, uint32 ncells);

/* Gives an untouched cell an empty mask, and returns its position. */
extern uint32 hnswf_nodeset_touch(HnswfNodeSet *set, uint32 cell);

/* NULL for an untouched cell. */
static inline HnswfSlotMask *
hnswf_nodeset_find(const HnswfNodeSet *set, uint32 cell)
{
	uint32 position = cell <= set->max_cell ? set->position[cell] : 0;

	return position ? &set->masks[position] : NULL;
}

/* Good until another cell is touched. */
static inline HnswfSlotMask *
hnswf_nodeset_mask(HnswfNodeSet *set, uint32 cell)
{
	uint32 position = set->position[cell];

	Assert(cell <= set->max_cell);
	if (position == 0)
		position = hnswf_nodeset_touch(set, cell);
	return &set->masks[position];
}

static inline bool
hnswf_nodeset_contains(const HnswfNodeSet *set, HnswfNode node)
{
	const HnswfSlotMask *mask = hnswf_nodeset_find(set, hnswf_node_cell(node));

	return mask != NULL && hnswf_mask_test(mask, hnswf_node_slot(node));
}

/* Sets bit i if nodes[i] is not in the set, for up to 64 nodes. */
static inline uint64
hnswf_nodeset_lacks(const HnswfNodeSet *set, const HnswfNode *nodes, int n)
{
	uint64 lacking = 0;

	for (int i = n - 1; i >= 0; i--)
		lacking = 2 * lacking +
				  !hnswf_mask_test(
					  &set->masks[set->position[hnswf_node_cell(nodes[i])]],
					  hnswf_node_slot(nodes[i]));
	return lacking;
}

/* Returns whether the node is new to the set. */
static inline bool
hnswf_nodeset_add(HnswfNodeSet *set, HnswfNode node)
{
	HnswfSlotMask *mask = hnswf_nodeset_mask(set, hnswf_node_cell(node));
	bool present = hnswf_mask_test(mask, hnswf_node_slot(node));

	hnswf_mask_add(mask, hnswf_node_slot(node));
	return !present;
}

static inline Size
hnswf_nodeset_memory(const HnswfNodeSet *set)
{
	return sizeof(uint32) * set->max_cell +
		   (sizeof(uint32) + sizeof(HnswfSlotMask)) * set->capacity;
}

#endif
