/*
 * cluster.c
 *	  Sorting a build's rows into cells.
 *
 * Rows are sorted by their nearest region, and shuffled within it, because a
 * row's slot decides its level.  Then each region, or as much of it as fits in
 * memory, is cut into cells by k-means.  Rows of another centre or scale count
 * as a region of their own, as they would spoil the centroid of any other cell.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "commands/progress.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/memutils.h"

#include "am/place.h"
#include "base/sorter.h"
#include "build/cluster.h"
#include "store/directory.h"
#include "store/handle.h"
#include "vector/kmeans.h"

/* The slack makes for rounder cells, and takes the first inserts. */
#define FILL_FACTOR 0.92

/* Bounds k-means, whose first pass measures each row against every cell. */
#define MAX_CELLS_AT_ONCE 256

/* What k-means and we need for a row, besides the row. */
#define ROW_OVERHEAD 96

/* A row as it is sorted.  Its code follows the keys. */
typedef struct PackedRow
{
	ItemPointerData tid;
	uint64 keys[FLEXIBLE_ARRAY_MEMBER];
} PackedRow;

struct HnswfClusterer
{
	HnswfStore *store;
	HnswfRegions regions;
	HnswfQuery *query;
	float *estimates;

	HnswfSorter *sorter;
	int64 nsorted;
	int64 nwritten;

	/* The rows being cut into cells. */
	int nrows;
	char *rows;
};

static Size
keys_size(const HnswfStore *store)
{
	return sizeof(uint64) * hnswf_meta(store)->nplanes;
}

static Size
packed_size(const HnswfStore *store)
{
	return sizeof(PackedRow) + keys_size(store) + hnswf_code_bytes(store);
}

static HnswfRow
unpack_row(const HnswfClusterer *clusterer, int n)
{
	const HnswfStore *store = clusterer->store;
	const PackedRow *packed =
		(const PackedRow *) (clusterer->rows + n * packed_size(store));

	return (HnswfRow){
		packed->tid, packed->keys,
		(const HnswfCode *) &packed->keys[hnswf_meta(store)->nplanes]};
}

HnswfClusterer *
hnswf_clusterer_create(HnswfStore *store, HnswfRegions regions)
{
	HnswfClusterer *clusterer = palloc0(sizeof(HnswfClusterer));

	clusterer->store = store;
	clusterer->regions = regions;
	if (regions.n > 0)
	{
		clusterer->query = hnswf_query_create(hnswf_store_codec(store));
		clusterer->estimates = palloc(sizeof(float) * regions.n);
	}
	clusterer->sorter =
		hnswf_sorter_create(INT8OID, false, maintenance_work_mem / 2);
	return clusterer;
}

static int
nearest_region(HnswfClusterer *clusterer, const HnswfCode *code)
{
	const float *estimates = clusterer->estimates;
	int nearest = 0;

	if (clusterer->regions.n == 0)
		return 0;

	hnswf_query_set_code_euclidean(clusterer->query, code);
	hnswf_estimate_run(clusterer->query, clusterer->regions.centroids,
					   hnswf_code_bytes(clusterer->store), clusterer->regions.n,
					   clusterer->estimates);
	for (int i = 1; i < clusterer->regions.n; i++)
		if (estimates[i] < estimates[nearest])
			nearest = i;
	return nearest;
}

static int64
region_key(HnswfClusterer *clusterer, const HnswfCode *code)
{
	int kind =
		hnswf_scale_class(&clusterer->regions, code) * HNSWF_MAX_CENTRES +
		hnswf_code_centre(code);

	return (int64) kind * Max(clusterer->regions.n, 1) +
		   nearest_region(clusterer, code);
}

void
hnswf_clusterer_add(HnswfClusterer *clusterer, const HnswfRow *row)
{
	const HnswfStore *store = clusterer->store;
	PackedRow *packed = palloc0(packed_size(store));
	int64 region = region_key(clusterer, row->code);
	uint32 shuffle =
		(uint32) hash_bytes_extended((const unsigned char *) &row->tid,
									 sizeof(row->tid), hnswf_meta(store)->seed);

	packed->tid = row->tid;
	memcpy(packed->keys, row->keys, keys_size(store));
	memcpy(&packed->keys[hnswf_meta(store)->nplanes], row->code,
		   hnswf_code_bytes(store));
	hnswf_sorter_put(clusterer->sorter, Int64GetDatum(region << 32 | shuffle),
					 packed, packed_size(store));
	clusterer->nsorted++;
}

static void
write_cell(HnswfClusterer *clusterer, const HnswfRow *rows, int n)
{
	HnswfStore *store = clusterer->store;
	const HnswfCode *codes[HNSWF_MAX_SLOTS];
	HnswfCode *centroid = palloc(hnswf_code_bytes(store));
	float spread;
	uint32 cell;
	int used;

	for (int i = 0; i < n; i++)
		codes[i] = rows[i].code;
	spread = hnswf_code_mean(hnswf_store_codec(store), codes, n, centroid);
	cell = hnswf_add_cell(store, hnswf_capacity_for(store, clusterer->nrows),
						  centroid, spread);
	pfree(centroid);

	for (int i = 0; i < n; i++)
		if (hnswf_add_row(store, cell, &rows[i], &used) == HNSWF_NO_NODE)
			elog(ERROR, "no room in a new cell");

	clusterer->nwritten += n;
	pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE,
								 clusterer->nwritten);
}

static void
cut_into_cells(HnswfClusterer *clusterer)
{
	const HnswfStore *store = clusterer->store;
	int capacity = hnswf_meta(store)->capacity;
	int n = clusterer->nrows;
	int k = (int) Max(rint(n / (capacity * FILL_FACTOR)),
					  ceil((double) n / capacity));
	const HnswfCode **codes = palloc(sizeof(HnswfCode *) * n);
	int *cell_of = palloc(sizeof(int) * n);

	for (int i = 0; i < n; i++)
		codes[i] = unpack_row(clusterer, i).code;
	hnswf_kmeans(hnswf_store_codec(store), codes, n, k, capacity,
				 hnswf_meta(store)->seed, cell_of);

	for (int cell = 0; cell < k; cell++)
	{
		HnswfRow members[HNSWF_MAX_SLOTS];
		int nmembers = 0;

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < n; i++)
			if (cell_of[i] == cell)
				members[nmembers++] = unpack_row(clusterer, i);
		if (nmembers > 0)
			write_cell(clusterer, members, nmembers);
	}

	pfree(codes);
	pfree(cell_of);
	clusterer->nrows = 0;
}

static int
rows_at_once(const HnswfClusterer *clusterer)
{
	const HnswfStore *store = clusterer->store;
	double memory = Min(maintenance_work_mem * 1024.0 / 2, MaxAllocSize);
	double rows = memory / (double) (packed_size(store) + ROW_OVERHEAD);
	double capacity = hnswf_meta(store)->capacity;

	rows = Min(Max(rows, capacity), capacity * MAX_CELLS_AT_ONCE);
	return (int) Min(rows, (double) clusterer->nsorted);
}

static void
write_regions(HnswfClusterer *clusterer)
{
	Size size = packed_size(clusterer->store);
	int max_rows = rows_at_once(clusterer);
	int64 region = 0;
	const void *row;
	Datum key;

	clusterer->rows = palloc(size * max_rows);
	while ((row = hnswf_sorter_next(clusterer->sorter, &key)) != NULL)
	{
		if (clusterer->nrows == max_rows ||
			(clusterer->nrows > 0 && DatumGetInt64(key) >> 32 != region))
			cut_into_cells(clusterer);

		region = DatumGetInt64(key) >> 32;
		memcpy(clusterer->rows + size * clusterer->nrows++, row, size);
	}
	cut_into_cells(clusterer);
}

void
hnswf_clusterer_finish(HnswfClusterer *clusterer)
{
	if (clusterer->nsorted > 0)
	{
		hnswf_sorter_sort(clusterer->sorter);
		hnswf_lock_growth(clusterer->store);
		write_regions(clusterer);
		hnswf_unlock_growth(clusterer->store);
	}
	hnswf_sorter_end(clusterer->sorter);
}
