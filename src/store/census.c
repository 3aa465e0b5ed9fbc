/*
 * census.c
 *	  Counting an index's slots.
 */
#include "postgres.h"

#include "commands/vacuum.h"

#include "base/compat.h"
#include "store/census.h"
#include "store/directory.h"
#include "store/slots.h"

/* A freed slot keeps its TID. */
static void
count_slots(const HnswfSlotTable *table, int capacity, HnswfSlotCounts *counts)
{
	counts->total += capacity;
	counts->live += hnswf_mask_count(&table->states.live);
	counts->dead += hnswf_mask_count(&table->states.dead);
	for (int slot = 0; slot < capacity; slot++)
		counts->ever_used += ItemPointerIsValid(&table->tids[slot]);
}

HnswfCensus
hnswf_take_census(HnswfStore *store, HnswfDeadSlots found, void *arg)
{
	HnswfCellWalk walk = {HNSWF_WALK_ALL};
	HnswfCensus census = {0};

	while (hnswf_next_cell(store, &walk))
	{
		HnswfSlotTable table;

		hnswf_vacuum_delay_point();
		hnswf_read_slot_table(store, walk.first, &table);
		count_slots(&table, walk.capacity,
					walk.cell != 0 ? &census.coded : &census.chained);
		if (found != NULL && walk.cell != 0 &&
			!hnswf_mask_is_empty(&table.states.dead))
			found(arg, walk.cell, &table.states.dead);
	}
	return census;
}

void
hnswf_estimate_fill(HnswfStore *store, double *least, double *most)
{
	*least = *most = 0;
	for (uint32 cell = 1; cell <= hnswf_cell_count(store); cell++)
	{
		uint32 fill = hnswf_unlocked_entry(store, cell).fill;

		*least += fill;
		*most += Min(fill + HNSWF_FILL_STEP - 1,
					 (uint32) hnswf_cell_capacity(store, cell));
	}
}
