/*
 * keys.h
 *	  Reading the keys of a cell.
 */
#ifndef HNSWF_KEYS_H
#define HNSWF_KEYS_H

#include "store/unlocked.h"

#define HNSWF_PREFETCHED_PLANES 2

typedef struct HnswfKeyReader
{
	HnswfStore *store;
	bool locked;	   /* if not, the keys may be arbitrary; see unlocked.h */
	BlockNumber first; /* of the cell to read */

	/* The planes that are worth fetching ahead, most wanted first. */
	int nplanes;
	int planes[HNSWF_PREFETCHED_PLANES];
} HnswfKeyReader;

/* Takes an HnswfKeyReader.  The keys are good until the next read. */
extern const void *hnswf_read_plane(void *arg, int plane);

extern HnswfSlotMask hnswf_read_live_slots(HnswfKeyReader *reader);

/*
 * Most of a page's delay is in translating its address.  The first of these
 * starts only that, and so can be under way for many cells at once.
 */
extern void hnswf_prefetch_cell_pages(const HnswfKeyReader *reader,
									  uint32 cell);
extern void hnswf_prefetch_cell_keys(const HnswfKeyReader *reader, uint32 cell);
extern void hnswf_prefetch_node_keys(const HnswfKeyReader *reader,
									 HnswfNode node);

#endif
