/*
 * listing.c
 *	  The matching rows of some parts of the index, in no order.
 */
#include "postgres.h"

#include "am/listing.h"

static void
list_cell(HnswfListing *listing)
{
	const HnswfCellWalk *walk = &listing->walk;
	uint8 slots[HNSWF_MAX_SLOTS];
	HnswfSlotMask mask;
	HnswfSlotTable table;

	listing->matcher.keys.locked = true;
	mask = hnswf_match_slots(&listing->matcher, walk->cell, walk->first);
	if (hnswf_mask_is_empty(&mask))
		return;

	hnswf_read_slot_table(listing->matcher.keys.store, walk->first, &table);
	hnswf_mask_intersect(&mask, &table.states.live);
	listing->count = hnswf_mask_slots(&mask, slots);
	for (int i = 0; i < listing->count; i++)
		listing->tids[listing->count - 1 - i] = table.tids[slots[i]];
}

bool
hnswf_listing_next(HnswfListing *listing, ItemPointer tid)
{
	while (listing->count == 0)
	{
		if (!hnswf_next_cell(listing->matcher.keys.store, &listing->walk))
			return false;
		list_cell(listing);
	}
	*tid = listing->tids[--listing->count];
	listing->taken++;
	return true;
}
