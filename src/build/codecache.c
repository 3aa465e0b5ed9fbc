/*
 * codecache.c
 *	  Private copies of codes, for a build that shared buffers cannot hold.
 *
 * A search wants few of a page's codes, so memory goes much further here than
 * in buffers.  For the same reason, a miss is several times cheaper as a read
 * of one code from a plain file than as a whole page, with its checksum and its
 * claim on a buffer that a links page could have used.
 */
#include "postgres.h"

#include "commands/tablespace.h"
#include "utils/wait_event.h"

#include "build/codecache.h"
#include "store/codes.h"

/*
 * Copy the codes to a temporary file only if this share of the index does not
 * fit in shared buffers.  Below that, reading from the index is just as fast.
 */
#define SPILL_ABOVE 0.3

/*
 * A node may take any way of its set, which replaces them by a clock sweep.
 * Many codes are wanted only once, so that halves the misses of direct mapping.
 */
#define WAYS 8
#define MAX_USAGE 3

typedef struct CacheSet
{
	HnswfNode nodes[WAYS];
	uint8 usage[WAYS];
	uint8 hand;
} CacheSet;

struct HnswfCodeCache
{
	HnswfCodeSource source;
	HnswfStore *store;
	File file; /* an array of codes by node */
	uint32 nsets;
	CacheSet *sets;
	char *codes;
};

static uint32
sets_for_all(const HnswfStore *store)
{
	return (hnswf_cell_count(store) + 1) * (HNSWF_MAX_SLOTS / WAYS);
}

static uint32
sets_in(const HnswfStore *store, Size memory)
{
	Size set_size = sizeof(CacheSet) + (Size) WAYS * hnswf_code_bytes(store);

	return Min(Max(memory / set_size, 1), sets_for_all(store));
}

static void
spill_cell(HnswfStore *store, uint32 cell, File file, char *codes)
{
	Size size = hnswf_code_bytes(store);
	int n = hnswf_cell_capacity(store, cell);

	for (int slot = 0; slot < n; slot++)
		hnswf_read_code(store, hnswf_node(cell, slot),
						(HnswfCode *) (codes + slot * size));

	if (FileWrite(file, codes, n * size, (off_t) size * hnswf_node(cell, 0),
				  WAIT_EVENT_BUFFILE_WRITE) != n * size)
		ereport(
			ERROR, errcode_for_file_access(),
			errmsg("could not write to file \"%s\": %m", FilePathName(file)));
}

File
hnswf_spill_codes(HnswfStore *store, Size memory)
{
	char *codes;
	File file;

	if (hnswf_cold_share(store) < SPILL_ABOVE ||
		sets_in(store, memory) == sets_for_all(store))
		return HNSWF_NO_FILE;

	PrepareTempTablespaces();
	file = OpenTemporaryFile(false);
	codes = palloc((Size) hnswf_code_bytes(store) * HNSWF_MAX_SLOTS);
	for (uint32 cell = 1; cell <= hnswf_cell_count(store); cell++)
	{
		CHECK_FOR_INTERRUPTS();
		spill_cell(store, cell, file, codes);
	}
	pfree(codes);
	return file;
}

static void
read_from_file(File file, HnswfNode node, char *code, int size)
{
	int got = (int) FileRead(file, code, size, (off_t) size * node,
							 WAIT_EVENT_BUFFILE_READ);

	if (got < 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not read file \"%s\": %m", FilePathName(file)));
	if (got != size)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("could not read file \"%s\": read %d of %d",
					   FilePathName(file), got, size));
}

/* WAYS if the set lacks the node. */
static inline int
find_way(const CacheSet *set, HnswfNode node)
{
	uint32 matches = 1 << WAYS;

#pragma GCC unroll 8
	for (int way = 0; way < WAYS; way++)
		matches |= (uint32) (set->nodes[way] == node) << way;
	return pg_rightmost_one_pos32(matches);
}

static inline CacheSet *
set_of(const HnswfCodeCache *cache, HnswfNode node)
{
	return &cache->sets[node % cache->nsets];
}

static int
choose_victim(CacheSet *set)
{
	for (;;)
	{
		int way = set->hand++ % WAYS;

		if (set->usage[way] == 0)
			return way;
		set->usage[way]--;
	}
}

static inline char *
code_in(const HnswfCodeCache *cache, const CacheSet *set, int way)
{
	return cache->codes +
		   ((set - cache->sets) * WAYS + way) * hnswf_code_bytes(cache->store);
}

/* NULL on a miss.  Good until the next code is loaded. */
static const HnswfCode *
find_code(HnswfCodeCache *cache, HnswfNode node)
{
	CacheSet *set = set_of(cache, node);
	int way = find_way(set, node);

	if (way == WAYS)
		return NULL;
	set->usage[way] += set->usage[way] < MAX_USAGE;
	return (const HnswfCode *) code_in(cache, set, way);
}

static const HnswfCode *
load_code(HnswfCodeCache *cache, HnswfNode node)
{
	CacheSet *set = set_of(cache, node);
	int way = choose_victim(set);
	char *code = code_in(cache, set, way);

	if (cache->file != HNSWF_NO_FILE)
		read_from_file(cache->file, node, code, hnswf_code_bytes(cache->store));
	else
		hnswf_read_code(cache->store, node, (HnswfCode *) code);
	set->nodes[way] = node;
	return (const HnswfCode *) code;
}

static const HnswfCode *
read_code(HnswfCodeSource *source, HnswfNode node)
{
	HnswfCodeCache *cache = (HnswfCodeCache *) source;
	const HnswfCode *code = find_code(cache, node);

	return code != NULL ? code : load_code(cache, node);
}

/* A code that the cache lacks may be in shared buffers. */
static void
prefetch_batch(HnswfCodeSource *source, HnswfBatch *batch)
{
	const HnswfCodeCache *cache = (HnswfCodeCache *) source;
	Size size = hnswf_code_bytes(cache->store);

	for (int i = 0; i < batch->n; i++)
	{
		const CacheSet *set = set_of(cache, batch->nodes[i]);
		int way = find_way(set, batch->nodes[i]);

		batch->places[i] = hnswf_node_code_place(cache->store, batch->nodes[i]);
		batch->buffers[i] = 0;
		if (way < WAYS)
			hnswf_prefetch_bytes(code_in(cache, set, way), size);
		else
			batch->buffers[i] =
				hnswf_prefetch(cache->store, batch->places[i], size);
	}
}

/* Loading a code may evict another, so the missing ones are scored last. */
static void
score_batch(HnswfCodeSource *source, const HnswfQuery *query, HnswfBatch *batch)
{
	HnswfCodeCache *cache = (HnswfCodeCache *) source;
	const HnswfCode *codes[HNSWF_BATCH_SIZE];
	uint16 missing[HNSWF_BATCH_SIZE];
	int nmissing = 0;

	for (int i = 0; i < batch->n; i++)
	{
		if (hnswf_buffer_holds(cache->store, batch->buffers[i],
							   batch->places[i].block))
			codes[i] = (const void *) hnswf_buffer_bytes(batch->buffers[i],
														 batch->places[i]);
		else if ((codes[i] = find_code(cache, batch->nodes[i])) == NULL)
		{
			codes[i] = (const void *) cache->codes;
			missing[nmissing++] = i;
		}
	}

	if (nmissing < batch->n)
		hnswf_estimate_each(query, codes, batch->n, batch->estimates);
	for (int i = 0; i < nmissing; i++)
		batch->estimates[missing[i]] =
			hnswf_estimate(query, read_code(source, batch->nodes[missing[i]]));
}

HnswfCodeCache *
hnswf_code_cache_start(HnswfStore *store, Size memory, File file)
{
	HnswfCodeCache *cache = palloc(sizeof(HnswfCodeCache));

	cache->source = (HnswfCodeSource){read_code, prefetch_batch, score_batch};
	cache->store = store;
	cache->file = file;
	cache->nsets = sets_in(store, memory);
	cache->sets = palloc_extended(sizeof(CacheSet) * cache->nsets,
								  MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	cache->codes = palloc_extended(
		(Size) hnswf_code_bytes(store) * WAYS * cache->nsets, MCXT_ALLOC_HUGE);
	hnswf_set_code_source(store, &cache->source);
	return cache;
}

void
hnswf_code_cache_end(HnswfCodeCache *cache)
{
	hnswf_set_code_source(cache->store, NULL);
	if (cache->file != HNSWF_NO_FILE)
		FileClose(cache->file);
	pfree(cache->sets);
	pfree(cache->codes);
	pfree(cache);
}
