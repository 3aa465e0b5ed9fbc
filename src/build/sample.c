/*
 * sample.c
 *	  What a build learns from a sample of the table: first the centres and the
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
#include "store/dimensions.h"
#include "vector/centres.h"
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
	HnswfVectors vectors;
	int *terms; /* of each of them */
	int max_vectors;
	pg_prng_state random;
	HnswfRegions regions;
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

/* How many items of that size a sample may keep. */
static double
affordable(Size size)
{
	return Min(maintenance_work_mem * 1024.0, MaxAllocSize) / 2 / (double) size;
}

/* If memory is short, each vector has the same chance to be kept. */
static void
take_for_centres(Sampler *sampler, const float *vector)
{
	HnswfVectors *vectors = &sampler->vectors;
	HnswfMetric metric = sampler->column.metric;
	int floats = hnswf_centre_floats(metric, sampler->dimensions);
	Size size = sizeof(float) * floats;
	int position = sampler->taken++;

	if (position == 0)
	{
		sampler->max_vectors =
			(int) Min(sampler->max_vectors, affordable(Max(size, 1)));
		vectors->dimensions = floats;
		vectors->elements =
			MemoryContextAlloc(MemoryContextGetParent(sampler->row_context),
							   size * sampler->max_vectors);
	}
	if (position < sampler->max_vectors)
		vectors->n++;
	else
		position = (int) pg_prng_uint64_range(&sampler->random, 0, position);
	if (position >= sampler->max_vectors)
		return;
	hnswf_normalize(metric, floats, vector,
					hnswf_nth_vector(vectors, position));
	sampler->terms[position] = hnswf_vector_terms(metric, vector);
}

static void
add_centres(Sampler *sampler)
{
	HnswfStore *store = sampler->store;
	HnswfCodeShape shape = hnswf_shape_for(store, sampler->dimensions,
										   sampler->terms, sampler->vectors.n);
	HnswfVectors centres =
		hnswf_metric_has_centres(shape.metric)
			? hnswf_choose_centres(&sampler->vectors, shape.bits,
								   sampler->regions.usual_norm2)
			: (HnswfVectors){0, 1, palloc(0)};

	hnswf_centre_index(store, shape, centres.elements);
	for (int i = 1; i < centres.n; i++)
		hnswf_add_centre(store, hnswf_nth_vector(&centres, i));
	pfree(centres.elements);
	pfree(sampler->vectors.elements);
}

int
hnswf_scale_class(const HnswfRegions *regions, const HnswfCode *code)
{
	float usual = regions->usual_norm2[hnswf_code_centre(code)];

	if (usual == 0 || code->norm2 <= HNSWF_OTHER_SCALE * usual)
		return 0;
	return (int) (log((double) code->norm2 / usual) / log(HNSWF_OTHER_SCALE));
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

static void
cluster_sample(Sampler *sampler, int k)
{
	const HnswfStore *store = sampler->store;
	int n = sampler->taken;
	const HnswfCode **codes = palloc(sizeof(HnswfCode *) * n);
	int *region_of = palloc(sizeof(int) * n);
	HnswfRegions *regions = &sampler->regions;

	regions->centroids = palloc((Size) k * hnswf_code_bytes(store));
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
							nth_code(store, regions->centroids, regions->n++));
	}
}

/*
 * Each row is compared with every region once, and with every cell of its
 * region several times, so the total is least with a few more regions than
 * cells in a region.
 */
static void
find_regions(Sampler *sampler, BlockNumber nblocks, double rows)
{
	const HnswfStore *store = sampler->store;
	double cells = rows / hnswf_meta(store)->capacity;
	int k = (int) ceil(1.5 * sqrt(cells));
	int wanted =
		(int) Min(k * ROWS_PER_REGION, affordable(hnswf_code_bytes(store)) / 2);

	if (cells < MIN_CELLS)
		return;

	/* Rows of one block are often alike, so take few from each. */
	sampler->take = take_for_regions;
	sampler->quota = Max(4, wanted / (int) Min(nblocks, wanted) + 1);
	sampler->max_codes = 2 * wanted;
	sampler->codes =
		palloc((Size) sampler->max_codes * hnswf_code_bytes(store));
	sample_blocks(sampler, nblocks,
				  (int) (wanted / Min(sampler->quota, rows / nblocks)) + 1);

	if (sampler->taken > 0)
		cluster_sample(sampler, Min(k, sampler->taken));
	pfree(sampler->codes);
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
	sampler.take = take_for_centres;
	sampler.quota = CENTRE_ROWS_PER_BLOCK *
					(CENTRE_BLOCKS / Max(Min(nblocks, CENTRE_BLOCKS), 1));
	sampler.max_vectors = CENTRE_BLOCKS * CENTRE_ROWS_PER_BLOCK;
	sampler.terms = palloc(sizeof(int) * sampler.max_vectors);
	pg_prng_seed(&sampler.random, hnswf_meta(store)->seed);
	rows = sample_blocks(&sampler, nblocks, CENTRE_BLOCKS);
	if (sampler.taken > 0)
	{
		add_centres(&sampler);
		find_regions(&sampler, nblocks, rows);
	}
	return sampler.regions;
}
