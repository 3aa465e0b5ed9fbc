/*
 * sample.c
 *	  What a build learns from a sample of the table: first the centre and the
 *	  number of rows, then, with codes to work on, the regions.
 */
#include "postgres.h"

#include <math.h>

#include "access/tableam.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/sampling.h"

#include "am/row.h"
#include "build/sample.h"
#include "vector/kmeans.h"

#define CENTRE_BLOCKS 512
#define CENTRE_ROWS_PER_BLOCK 8
#define ROWS_PER_REGION 48

/* Fewer cells than this are cut from one region. */
#define MIN_CELLS 32

typedef struct Sampler Sampler;

struct Sampler
{
	HnswfStore *store;
	Relation heap;
	IndexInfo *info;
	HnswfVectorColumn column;
	MemoryContext row_context;

	/* The pass in progress. */
	void (*take)(Sampler *sampler, const float *vector);
	int quota; /* of rows from a block */
	int seen_in_block;
	double seen;
	int taken;

	int dimensions;
	double *sum;
	int max_codes;
	char *codes;
};

static void
sample_row(Relation index, ItemPointer tid, Datum *values, bool *isnull,
		   bool alive, void *state)
{
	Sampler *sampler = state;
	MemoryContext caller;
	const float *vector;
	int dimensions;

	if (isnull[0])
		return;
	sampler->seen++;
	if (sampler->seen_in_block++ >= sampler->quota)
		return;

	caller = MemoryContextSwitchTo(sampler->row_context);
	vector = hnswf_read_vector(sampler->store, &sampler->column, values[0],
							   &dimensions);
	if (sampler->dimensions == 0)
		sampler->dimensions = dimensions;
	hnswf_check_dimensions(index, sampler->dimensions, dimensions);
	if (hnswf_vector_has_code(sampler->column.metric, dimensions, vector))
		sampler->take(sampler, vector);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(sampler->row_context);
}

/* Returns an estimate of the vectors in the whole table. */
static double
sample_blocks(Sampler *sampler, BlockNumber nblocks, int wanted)
{
	BlockSamplerData blocks;
	BlockNumber chosen = BlockSampler_Init(&blocks, nblocks, wanted,
										   hnswf_meta(sampler->store)->seed);

	sampler->seen = sampler->taken = 0;
	while (BlockSampler_HasMore(&blocks))
	{
		sampler->seen_in_block = 0;
		table_index_build_range_scan(
			sampler->heap, hnswf_store_index(sampler->store), sampler->info,
			false, false, false, BlockSampler_Next(&blocks), 1, sample_row,
			sampler, NULL);
	}
	return sampler->seen * nblocks / Max(chosen, 1);
}

static void
take_for_centre(Sampler *sampler, const float *vector)
{
	hnswf_centre_add(sampler->column.metric, sampler->dimensions, vector,
					 sampler->sum);
	sampler->taken++;
}

static HnswfCode *
nth_code(const HnswfStore *store, char *codes, int n)
{
	return (HnswfCode *) (codes + (Size) n * hnswf_code_bytes(store));
}

static void
take_for_regions(Sampler *sampler, const float *vector)
{
	if (sampler->taken < sampler->max_codes)
		hnswf_encode(
			hnswf_store_codec(sampler->store), vector,
			nth_code(sampler->store, sampler->codes, sampler->taken++));
}

static HnswfRegions
cluster_sample(const Sampler *sampler, int k)
{
	const HnswfStore *store = sampler->store;
	int n = sampler->taken;
	const HnswfCode **codes = palloc(sizeof(HnswfCode *) * n);
	int *region_of = palloc(sizeof(int) * n);
	HnswfRegions regions = {0, palloc((Size) k * hnswf_code_bytes(store))};

	for (int i = 0; i < n; i++)
		codes[i] = nth_code(store, sampler->codes, i);
	hnswf_kmeans(hnswf_store_codec(store), codes, n, k, n,
				 hnswf_meta(store)->seed, region_of);

	for (int region = 0; region < k; region++)
	{
		int members = 0;

		for (int i = 0; i < n; i++)
			if (region_of[i] == region)
				codes[members++] = nth_code(store, sampler->codes, i);
		if (members > 0)
			hnswf_code_mean(hnswf_store_codec(store), codes, members,
							nth_code(store, regions.centroids, regions.n++));
	}
	return regions;
}

/*
 * Each row is compared with every region once, and with every cell of its
 * region several times, so the total is least with a few more regions than
 * cells in a region.
 */
static HnswfRegions
find_regions(Sampler *sampler, BlockNumber nblocks, double rows)
{
	const HnswfStore *store = sampler->store;
	double cells = rows / hnswf_meta(store)->capacity;
	double affordable = Min(maintenance_work_mem * 1024.0, MaxAllocSize) / 4 /
						hnswf_code_bytes(store);
	int k = (int) ceil(1.5 * sqrt(cells));
	int wanted = (int) Min(k * ROWS_PER_REGION, affordable);
	HnswfRegions regions = {0};

	if (cells < MIN_CELLS)
		return regions;

	/* Rows of one block are often alike, so take few from each. */
	sampler->take = take_for_regions;
	sampler->quota = Max(4, wanted / (int) Min(nblocks, wanted) + 1);
	sampler->max_codes = 2 * wanted;
	sampler->codes =
		palloc((Size) sampler->max_codes * hnswf_code_bytes(store));
	sample_blocks(sampler, nblocks,
				  (int) (wanted / Min(sampler->quota, rows / nblocks)) + 1);

	if (sampler->taken > 0)
		regions = cluster_sample(sampler, Min(k, sampler->taken));
	pfree(sampler->codes);
	return regions;
}

HnswfRegions
hnswf_sample_regions(HnswfStore *store, Relation heap, IndexInfo *info)
{
	BlockNumber nblocks = RelationGetNumberOfBlocks(heap);
	Sampler sampler = {store, heap, info,
					   hnswf_vector_column(hnswf_store_index(store))};
	double rows;

	sampler.row_context = AllocSetContextCreate(
		CurrentMemoryContext, "hnswf sample", ALLOCSET_DEFAULT_SIZES);
	sampler.take = take_for_centre;
	sampler.quota = CENTRE_ROWS_PER_BLOCK *
					(CENTRE_BLOCKS / Max(Min(nblocks, CENTRE_BLOCKS), 1));
	sampler.sum = palloc0(sizeof(double) * HNSWF_MAX_DIMENSIONS);
	rows = sample_blocks(&sampler, nblocks, CENTRE_BLOCKS);
	if (sampler.taken == 0)
		return (HnswfRegions){0};

	hnswf_centre_index(store, sampler.dimensions, sampler.sum, sampler.taken);
	return find_regions(&sampler, nblocks, rows);
}
