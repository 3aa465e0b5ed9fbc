/*
 * nodeset.c
 *	  A set of nodes, kept as a slot mask for each cell that has been touched.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "graph/nodeset.h"

#define INITIAL_CAPACITY 256

void
hnswf_nodeset_init(HnswfNodeSet *set)
{
	set->max_cell = 0;
	set->position = palloc0(sizeof(uint32));
	set->n = 0;
	set->capacity = INITIAL_CAPACITY;
	set->cells = palloc(sizeof(uint32) * set->capacity);
	set->masks = palloc(sizeof(HnswfSlotMask) * set->capacity);
	set->masks[0] = (HnswfSlotMask){{0}};
}

void
hnswf_nodeset_reset(HnswfNodeSet *set, uint32 ncells)
{
	for (; set->n > 0; set->n--)
		set->position[set->cells[set->n]] = 0;

	if (ncells > set->max_cell)
	{
		uint32 *old = set->position;

		set->position = MemoryContextAllocZero(GetMemoryChunkContext(old),
											   sizeof(uint32) * (ncells + 1));
		set->max_cell = ncells;
		pfree(old);
	}
}

uint32
hnswf_nodeset_touch(HnswfNodeSet *set, uint32 cell)
{
	if (unlikely(set->n + 1 == set->capacity))
	{
		set->capacity *= 2;
		set->cells = repalloc(set->cells, sizeof(uint32) * set->capacity);
		set->masks =
			repalloc_huge(set->masks, sizeof(HnswfSlotMask) * set->capacity);
	}
	set->n++;
	set->cells[set->n] = cell;
	set->masks[set->n] = (HnswfSlotMask){{0}};
	set->position[cell] = set->n;
	return set->n;
}
