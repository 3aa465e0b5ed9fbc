/*
 * buffermap.c
 *	  Each backend's guess of the buffer that holds a block.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"

#include "store/buffermap.h"

/* At most 8 MB of map, which covers 16 GB of index without collisions. */
#define MAX_MAP_ENTRIES (1 << 21)

/* Only a read by itself can be timed, so one follows after so many batches. */
#define BATCHES_PER_TIMING 32

int *hnswf_buffer_map;
uint32 hnswf_buffer_map_mask;

/* calloc() leaves untouched pages of the map unallocated. */
static void
create_map(void)
{
	uint32 entries =
		pg_nextpower2_32(Min(2 * (Size) NBuffers, MAX_MAP_ENTRIES));

	hnswf_buffer_map = calloc(entries, sizeof(int));
	if (hnswf_buffer_map == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	hnswf_buffer_map_mask = entries - 1;
}

void
hnswf_buffer_map_init(HnswfStore *store)
{
	if (hnswf_buffer_map == NULL)
		create_map();

	hnswf_init_buffer_tag(&store->tag, store->index, HNSWF_META_BLOCK);
	store->map_offset = murmurhash32(RelationGetRelid(store->index));

	/* Valgrind builds mark unpinned buffers as inaccessible. */
#if HNSWF_UNLOCKED_READS_AUDITED && !defined(USE_VALGRIND)
	store->unpinned =
		hnswf_unpinned_reads && !RelationUsesLocalBuffers(store->index);
#endif
}

void
hnswf_want_page(const HnswfStore *store, BlockNumber block)
{
	if (!hnswf_page_seems_cached(store, block))
		hnswf_read_batch_add(store->wanted, block);
}

static void
read_wanted_pages(HnswfStore *store, BlockNumber needed)
{
	HnswfReadBatch *wanted = store->wanted;

	wanted->ring = store->ring;
	hnswf_read_batch_add(wanted, needed);
	for (int i = hnswf_read_batch_run(wanted) - 1; i >= 0; i--)
		if (store->unpinned && BufferIsValid(wanted->buffers[i]))
			*hnswf_buffer_guess(store, wanted->blocks[i]) =
				wanted->buffers[i] - 1;
	if (wanted->runs == BATCHES_PER_TIMING)
	{
		pfree(wanted);
		store->wanted = NULL;
	}
}

static Buffer
read_page(HnswfStore *store, BlockNumber block)
{
	HnswfReadTimer timer;
	Buffer buffer;

	if (hnswf_reads_ahead(store) && !hnswf_page_seems_cached(store, block))
		read_wanted_pages(store, block);

	timer = hnswf_start_read_timer();
	buffer = ReadBufferExtended(store->index, MAIN_FORKNUM, block, RBM_NORMAL,
								store->ring);
	if (!hnswf_reads_ahead(store) && hnswf_waited_for_device(&timer))
		store->wanted =
			hnswf_read_batch_create(store->index, GetMemoryChunkContext(store));
	return buffer;
}

/*
 * ReadRecentBuffer() saves a hash lookup but takes the header's spinlock, so
 * it is not used for the one page that every scan reads.
 */
Buffer
hnswf_pin_page(HnswfStore *store, BlockNumber block)
{
	int *guess = hnswf_buffer_guess(store, block);
	Buffer buffer;

	if (block != HNSWF_META_BLOCK && hnswf_buffer_holds(store, *guess, block) &&
		ReadRecentBuffer(hnswf_relation_locator(store->index), MAIN_FORKNUM,
						 block, *guess + 1))
		return *guess + 1;

	buffer = read_page(store, block);
	if (store->unpinned)
		*guess = buffer - 1;
	return buffer;
}

/*
 * Makes the next read of a damaged page take its lock, and so check it again.
 */
void
hnswf_buffer_map_forget(const HnswfStore *store, BlockNumber block)
{
	*hnswf_buffer_guess(store, block) = 0;
}
