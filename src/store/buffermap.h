/*
 * buffermap.h
 *	  Each backend's guess of the buffer that holds a block.
 */
#ifndef HNSWF_BUFFERMAP_H
#define HNSWF_BUFFERMAP_H

#include "base/compat.h"
#include "store/store.h"

/* Direct-mapped, from block to buffer id.  Any entry is a valid id. */
extern int *hnswf_buffer_map;
extern uint32 hnswf_buffer_map_mask;

extern void hnswf_buffer_map_init(HnswfStore *store);

/* Like ReadBuffer(), but uses and feeds the map. */
extern Buffer hnswf_pin_page(HnswfStore *store, BlockNumber block);
extern void hnswf_buffer_map_forget(const HnswfStore *store, BlockNumber block);

/* Notes the block for the next read, unless it seems to be in a buffer. */
extern void hnswf_want_page(const HnswfStore *store, BlockNumber block);

static inline int *
hnswf_buffer_guess(const HnswfStore *store, BlockNumber block)
{
	return &hnswf_buffer_map[(block + store->map_offset) &
							 hnswf_buffer_map_mask];
}

static inline bool
hnswf_buffer_has_usage(const HnswfStore *store, int id, BlockNumber block,
					   uint32 least_usage)
{
	BufferDesc *header = GetBufferDescriptor(id);
	uint32 state = pg_atomic_read_u32(&header->state);

	return store->unpinned && (state & (BM_VALID | BM_LOCKED)) == BM_VALID &&
		   BUF_STATE_GET_USAGECOUNT(state) >= least_usage &&
		   header->tag.blockNum == block &&
		   memcmp(&header->tag, &store->tag, offsetof(BufferTag, blockNum)) ==
			   0;
}

/* May the block be read from that buffer with no pin?  See unlocked.h. */
static inline bool
hnswf_buffer_holds(const HnswfStore *store, int id, BlockNumber block)
{
	return hnswf_buffer_has_usage(store, id, block, 2);
}

static inline bool
hnswf_page_seems_cached(const HnswfStore *store, BlockNumber block)
{
	return hnswf_buffer_has_usage(store, *hnswf_buffer_guess(store, block),
								  block, 0);
}

#endif
