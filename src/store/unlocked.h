/*
 * unlocked.h
 *	  Reading shared buffers without a pin or a lock.
 *
 * A search touches a few bytes on each of a thousand pages, and pinning and
 * locking them would cost three times as much as the rest of it.  So we
 * remember which buffer last held each block, check that the buffer's header
 * still names the block, and then just read it.
 *
 * Nothing stops the page from being changed or evicted right after the check.
 * That is rare, since we insist on a usage count that the clock sweep needs
 * two more rounds to clear, but it means that THE BYTES ARE ARBITRARY.  They
 * are safe to load, because buffers are never unmapped, and they may be used
 * only to steer:
 *
 * - a code yields an estimate, and any number is a legal estimate;
 * - a list yields nodes, each of which must pass hnswf_node_exists() after it
 *   has been copied out;
 * - digests yield cells that a sweep passes over;
 * - keys and slot states yield a set of slots, cut to the cell's capacity.
 *
 * Bad steering costs recall, and nothing else.  A row is returned only after
 * its TID is read under a lock and the executor has checked the heap tuple, and
 * a scan ends only after a pass over every cell under locks.
 *
 * A page with a low usage count is read the ordinary way, which raises the
 * count; so hot pages stay cached.
 */
#ifndef HNSWF_UNLOCKED_H
#define HNSWF_UNLOCKED_H

#include "executor/instrument.h"

#include "base/testhook.h"
#include "store/buffermap.h"
#include "store/page.h"

#define HNSWF_CACHE_LINE 64

static inline const char *
hnswf_buffer_bytes(int id, HnswfPlace place)
{
	return hnswf_test_garble(BufferBlocks + (Size) id * BLCKSZ) + place.offset;
}

static inline void
hnswf_prefetch_bytes(const char *bytes, Size size)
{
	for (const char *line = bytes - (uintptr_t) bytes % HNSWF_CACHE_LINE;
		 line < bytes + size; line += HNSWF_CACHE_LINE)
		__builtin_prefetch(line);
}

/*
 * Starts loading the bytes into the CPU's cache, and returns the likely buffer.
 * See also hnswf_reads_ahead().
 */
static inline int
hnswf_prefetch(const HnswfStore *store, HnswfPlace place, Size size)
{
	int id = *hnswf_buffer_guess(store, place.block);

	if (hnswf_reads_ahead(store))
		hnswf_want_page(store, place.block);
	__builtin_prefetch(GetBufferDescriptor(id));
	hnswf_prefetch_bytes(BufferBlocks + (Size) id * BLCKSZ + place.offset,
						 size);
	return id;
}

/* The bytes, as read under a lock.  Good until the store's next read. */
static inline const void *
hnswf_read_scratch(HnswfStore *store, HnswfPlace place, Size size)
{
	hnswf_read(store, place, store->scratch, size);
	return store->scratch;
}

/* Most likely the bytes, but see above.  Good until the store's next read. */
static inline const void *
hnswf_read_unlocked(HnswfStore *store, HnswfPlace place, Size size)
{
	int id = *hnswf_buffer_guess(store, place.block);

	if (unlikely(!hnswf_buffer_holds(store, id, place.block)))
		return hnswf_read_scratch(store, place, size);

	pgBufferUsage.shared_blks_hit++;
	return hnswf_buffer_bytes(id, place);
}

#endif
