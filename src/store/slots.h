/*
 * slots.h
 *	  Which rows a cell holds: slot states, TIDs and keys.
 *
 * Cells of the chains have no number, so most of these functions name a cell
 * by its first block.
 */
#ifndef HNSWF_SLOTS_H
#define HNSWF_SLOTS_H

#include "store/store.h"

typedef struct HnswfRow
{
	ItemPointerData tid;
	const uint64 *keys;	   /* one for each plane */
	const HnswfCode *code; /* NULL in a chain */
} HnswfRow;

/* Sets of cells to walk, in the order that a sort gives their rows. */
#define HNSWF_WALK_CODED 1
#define HNSWF_WALK_CHAIN(chain) (2 << (chain))
#define HNSWF_WALK_ALL 7

typedef struct HnswfCellWalk
{
	int parts;	 /* still to come */
	uint32 cell; /* 0 in a chain */
	int chain;
	BlockNumber first;
	int capacity;
	bool with_links; /* the caller reads each cell's lists too */
} HnswfCellWalk;

/* Inserts update a fill hint once in so many rows. */
#define HNSWF_FILL_STEP 16

/* Start with (HnswfCellWalk){parts}. */
extern bool hnswf_next_cell(HnswfStore *store, HnswfCellWalk *walk);

/*
 * Returns HNSWF_NO_NODE if the cell is full; otherwise also the number of
 * slots now in use.
 */
extern HnswfNode hnswf_add_row(HnswfStore *store, uint32 cell,
							   const HnswfRow *row, int *used);
extern void hnswf_add_chain_row(HnswfStore *store, HnswfChain chain,
								const HnswfRow *row);

/* Makes inserts look for room from the chains' heads again. */
extern void hnswf_reopen_chains(HnswfStore *store);

/* These lock the page. */
extern HnswfSlotStates hnswf_read_states(HnswfStore *store, BlockNumber first);
extern void hnswf_read_slot_table(HnswfStore *store, BlockNumber first,
								  HnswfSlotTable *table);
extern int hnswf_live_nodes(HnswfStore *store, uint32 cell, HnswfNode *nodes);
extern bool hnswf_node_is_live(HnswfStore *store, HnswfNode node);
extern bool hnswf_live_tid(HnswfStore *store, HnswfNode node, ItemPointer tid);

extern void hnswf_prefetch_tid(const HnswfStore *store, HnswfNode node);

/* These two take no lock. */
extern bool hnswf_node_seems_live(HnswfStore *store, HnswfNode node);
extern uint64 hnswf_node_key(HnswfStore *store, HnswfNode node, int plane);

/* LIVE to DEAD, and DEAD to FREE.  Only VACUUM does either. */
extern void hnswf_mark_slots_dead(HnswfStore *store, BlockNumber first,
								  const HnswfSlotMask *slots);
extern void hnswf_free_slots(HnswfStore *store, const HnswfCellWalk *at,
							 const HnswfSlotMask *slots);

/* Lists the slots that the cell has, of those in the mask, as nodes. */
static inline int
hnswf_mask_nodes(const HnswfStore *store, uint32 cell,
				 const HnswfSlotMask *mask, HnswfNode *nodes)
{
	int n = 0;

	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
	{
		HnswfNode first = hnswf_node(cell, 64 * i);
		uint64 word = mask->words[i];

		/* With no filter most words are full, and this loop is vectorized. */
		if (word == PG_UINT64_MAX)
		{
			for (int bit = 0; bit < 64; bit++)
				nodes[n + bit] = first + bit;
			n += 64;
			continue;
		}
		for (; word != 0; word &= word - 1)
			nodes[n++] = first + pg_rightmost_one_pos64(word);
	}
	while (n > 0 &&
		   hnswf_node_slot(nodes[n - 1]) >= store->cells[cell].capacity)
		n--;
	return n;
}

#endif
