/*
 * cellorder.c
 *	  The cells of an index, nearest to a query first.
 *
 * Most searches want only the first few percent, and sorting even those would
 * cost more than ranking them all.  So a sample of the ranks cuts the cells
 * into ever larger bands, and each is bucket-sorted when it is reached.
 */
#include "postgres.h"

#include <math.h>

#include "search/cellorder.h"
#include "store/directory.h"

#define SAMPLE_SIZE 64
#define BUCKETS 512

/* A bucket with this many times its share of the cells is sorted exactly. */
#define CROWDED 4

/* Positions in the sample. */
static const int band_ends[HNSWF_CELL_BANDS] = {4, 12, 36, SAMPLE_SIZE};

HnswfCellOrder *
hnswf_cell_order(HnswfStore *store, const HnswfQuery *query)
{
	HnswfCellOrder *order = palloc0(sizeof(HnswfCellOrder));
	uint32 ncells = hnswf_cell_count(store);

	order->ncells = ncells;
	order->ranks = palloc(sizeof(float) * ncells);
	order->band = palloc(sizeof(uint32) * (ncells + 1));
	order->cells = palloc(sizeof(uint32) * ncells);
	hnswf_rank_cells(store, query, order->ranks);

	hnswf_queue_init(&order->sample, SAMPLE_SIZE);
	for (uint64 i = 0; i < SAMPLE_SIZE && ncells > BUCKETS; i++)
	{
		float rank = order->ranks[i * ncells / SAMPLE_SIZE];

		if (!isnan(rank))
			hnswf_queue_append(&order->sample, hnswf_scored(rank, 0));
	}
	hnswf_queue_sort(&order->sample);
	return order;
}

void
hnswf_cell_order_free(HnswfCellOrder *order)
{
	pfree(order->ranks);
	pfree(order->band);
	pfree(order->cells);
	pfree(order->sample.items);
	pfree(order);
}

/*
 * A band's order depends on which cells it has, and must not on how far ahead
 * the caller has looked.  So the bands that it has yet to enter are sorted
 * anew.
 */
void
hnswf_drop_cells(HnswfCellOrder *order, uint32 position)
{
	uint32 kept = position;

	while (order->nbands > 0 &&
		   order->band_starts[order->nbands - 1] >= position)
		order->nordered = order->band_starts[--order->nbands];
	for (; position < order->nordered; position++)
	{
		order->cells[kept] = order->cells[position];
		kept += !isnan(order->ranks[order->cells[position] - 1]);
	}
	order->nordered = kept;
}

/* The rank below which the cells of the first n bands lie. */
static float
end_of_bands(const HnswfCellOrder *order, int n)
{
	if (n == 0)
		return -INFINITY;
	return band_ends[n - 1] < order->sample.n
			   ? hnswf_scored_estimate(order->sample.items[band_ends[n - 1]])
			   : INFINITY;
}

/* Lists the positions in "ranks" that belong to the next band. */
static uint32
cut_band(HnswfCellOrder *order)
{
	const float *ranks = order->ranks;
	uint32 *band = order->band;
	uint32 ncells = order->ncells;
	float low = end_of_bands(order, order->nbands);
	float high = end_of_bands(order, order->nbands + 1);
	uint32 n = 0;

	for (uint32 i = 0; i < ncells; i++)
	{
		band[n] = i;
		n += (ranks[i] >= low) & (ranks[i] < high);
	}
	order->band_starts[order->nbands++] = order->nordered;
	return n;
}

static inline int
bucket_of(float rank, float low, float scale)
{
	float bucket = (rank - low) * scale;

	return bucket < BUCKETS - 1 ? (int) bucket : BUCKETS - 1;
}

static void
sort_cells(const float *ranks, uint32 *cells, uint32 n)
{
	HnswfQueue sorted;

	hnswf_queue_init(&sorted, (int) n);
	for (uint32 i = 0; i < n; i++)
		hnswf_queue_append(&sorted,
						   hnswf_scored(ranks[cells[i] - 1], cells[i]));
	hnswf_queue_sort(&sorted);
	for (uint32 i = 0; i < n; i++)
		cells[i] = hnswf_scored_node(sorted.items[i]);
	pfree(sorted.items);
}

/* One far cell stretches the buckets, so that the others share a few. */
static void
sort_crowded_buckets(HnswfCellOrder *order, const uint32 *ends, uint32 limit)
{
	uint32 start = order->nordered;

	for (int bucket = 0; bucket < BUCKETS; start = ends[bucket++])
		if (ends[bucket] - start > limit)
			sort_cells(order->ranks, order->cells + start,
					   ends[bucket] - start);
}

static void
order_band(HnswfCellOrder *order)
{
	uint32 n = cut_band(order);
	const float *ranks = order->ranks;
	const uint32 *band = order->band;
	uint32 starts[BUCKETS + 1] = {order->nordered};
	float low = INFINITY;
	float high = -INFINITY;
	float scale;
	uint32 limit = CROWDED * (n / BUCKETS + 2);
	bool crowded = false;

	for (uint32 i = 0; i < n; i++)
	{
		low = Min(low, ranks[band[i]]);
		high = Max(high, ranks[band[i]]);
	}
	scale = high > low ? BUCKETS / (high - low) : 0;

	for (uint32 i = 0; i < n; i++)
		crowded |= ++starts[bucket_of(ranks[band[i]], low, scale) + 1] > limit;
	for (int bucket = 1; bucket < BUCKETS; bucket++)
		starts[bucket] += starts[bucket - 1];
	for (uint32 i = 0; i < n; i++)
		order->cells[starts[bucket_of(ranks[band[i]], low, scale)]++] =
			band[i] + 1;
	if (crowded)
		sort_crowded_buckets(order, starts, limit);
	order->nordered += n;
}

bool
hnswf_order_more_cells(HnswfCellOrder *order)
{
	if (end_of_bands(order, order->nbands) == INFINITY)
		return false;
	order_band(order);
	return true;
}
