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

#include "store/codecache.h"
#include "store/codes.h"

/* With less of the index out of shared buffers, they serve misses as well. */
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
	File file; /* an array of codes by node */
	uint32 nsets;
	CacheSet *sets;
	char *codes;
};

static uint32
sets_for_all(const HnswfStore *store)
{
	return (store->meta.ncells + 1) * (HNSWF_MAX_SLOTS / WAYS);
}

static uint32
sets_in(const HnswfStore *store, Size memory)
{
	Size set_size = sizeof(CacheSet) + (Size) WAYS * store->layout->code_size;

	return Min(Max(memory / set_size, 1), sets_for_all(store));
}

static void
spill_cell(HnswfStore *store, uint32 cell, File file, char *codes)
{
	Size size = store->layout->code_size;
	int n = store->cells[cell].capacity;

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
	codes = palloc((Size) store->layout->code_size * HNSWF_MAX_SLOTS);
	for (uint32 cell = 1; cell <= store->meta.ncells; cell++)
	{
		CHECK_FOR_INTERRUPTS();
		spill_cell(store, cell, file, codes);
	}
	pfree(codes);
	return file;
}

void
hnswf_code_cache_start(HnswfStore *store, Size memory, File file)
{
	HnswfCodeCache *cache = palloc(sizeof(HnswfCodeCache));

	Assert(store->building);
	cache->file = file;
	cache->nsets = sets_in(store, memory);
	cache->sets = palloc_extended(sizeof(CacheSet) * cache->nsets,
								  MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	cache->codes = palloc_extended(
		(Size) store->layout->code_size * WAYS * cache->nsets, MCXT_ALLOC_HUGE);
	store->code_cache = cache;
}

void
hnswf_code_cache_end(HnswfStore *store)
{
	HnswfCodeCache *cache = store->code_cache;

	if (cache->file != HNSWF_NO_FILE)
		FileClose(cache->file);
	pfree(cache->sets);
	pfree(cache->codes);
	pfree(cache);
	store->code_cache = NULL;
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

static inline char *
code_in(const HnswfStore *store, const CacheSet *set, int way)
{
	const HnswfCodeCache *cache = store->code_cache;

	return cache->codes +
		   ((set - cache->sets) * WAYS + way) * store->layout->code_size;
}

static inline CacheSet *
set_of(const HnswfCodeCache *cache, HnswfNode node)
{
	return &cache->sets[node % cache->nsets];
}

bool
hnswf_prefetch_cached_code(const HnswfStore *store, HnswfNode node)
{
	const CacheSet *set = set_of(store->code_cache, node);
	int way = find_way(set, node);

	if (way < WAYS)
		hnswf_prefetch_bytes(code_in(store, set, way),
							 store->layout->code_size);
	return way < WAYS;
}

const HnswfCode *
hnswf_find_cached_code(HnswfStore *store, HnswfNode node)
{
	CacheSet *set = set_of(store->code_cache, node);
	int way = find_way(set, node);

	if (way == WAYS)
		return NULL;
	set->usage[way] += set->usage[way] < MAX_USAGE;
	return (const HnswfCode *) code_in(store, set, way);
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

static const HnswfCode *
load_code(HnswfStore *store, HnswfNode node)
{
	HnswfCodeCache *cache = store->code_cache;
	CacheSet *set = set_of(cache, node);
	int way = choose_victim(set);
	char *code = code_in(store, set, way);

	if (cache->file != HNSWF_NO_FILE)
		read_from_file(cache->file, node, code, store->layout->code_size);
	else
		hnswf_read_code(store, node, (HnswfCode *) code);
	set->nodes[way] = node;
	return (const HnswfCode *) code;
}

const HnswfCode *
hnswf_cached_code(HnswfStore *store, HnswfNode node)
{
	const HnswfCode *code = hnswf_find_cached_code(store, node);

	return code != NULL ? code : load_code(store, node);
}
