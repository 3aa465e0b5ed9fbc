/*
 * times.c
 *	  How long each kind of search takes.
 */
#include "postgres.h"

#include <math.h>

#include "model/times.h"

/* Fetching and scoring a code from anywhere in the index. */
#define RANDOM_CODE_TIME 25.0
#define RANDOM_BYTE_TIME 0.14

/* Scoring the next of a run of codes, and ranking a centroid. */
#define NEXT_CODE_TIME 6.0
#define NEXT_BYTE_TIME 0.1
#define RANK_TIME 4.0
#define RANK_BYTE_TIME 0.03

#define LIST_TIME 200.0	  /* reading a list and looking up its nodes */
#define CELL_TIME 260.0	  /* testing a cell's keys */
#define LOCK_TIME 120.0	  /* pinning and locking a page */
#define READ_TIME 2100.0  /* a page from the kernel's cache */
#define MARGIN_TIME 14.0  /* bounding an estimate */
#define KEEP_TIME 60.0	  /* passing a row through a heap */
#define SETUP_TIME 3000.0 /* what a walk or sweep has over exact */

/* A walk comes back to some of its pages while they are still there. */
#define FRESH_SHARE 0.9

/* Each doubling of the index beyond this size makes a random access slower. */
#define FITTED_BLOCKS (256.0 * 1024 * 1024 / BLCKSZ)
#define RISE_PER_DOUBLING 0.15

static double
cached_time(const HnswfStore *store, double distances, double lists,
			double cells)
{
	double size = hnswf_meta(store)->next_block / FITTED_BLOCKS;
	double time = distances * (RANDOM_CODE_TIME +
							   RANDOM_BYTE_TIME * hnswf_code_bytes(store)) +
				  lists * LIST_TIME + cells * CELL_TIME;

	return size > 1 ? time * (1 + RISE_PER_DOUBLING * log2(size)) : time;
}

static double
random_access_time(const HnswfStore *store, double distances, double lists,
				   double cells, double cold_share)
{
	return cached_time(store, distances, lists, cells) +
		   cold_share * READ_TIME * FRESH_SHARE * (distances + lists + cells);
}

double
hnswf_time_walked(HnswfStore *store, double cold_share)
{
	const HnswfWork *work = hnswf_work(store);

	return random_access_time(store, (double) work->distances,
							  (double) work->lists, (double) work->cells,
							  cold_share);
}

/* How many pages hold that many codes, scattered over that many cells. */
static double
code_pages(const HnswfStore *store, double codes, double cells)
{
	double pages =
		cells * hnswf_meta(store)->capacity / hnswf_codes_per_page(store);

	return pages > 0 ? pages * -expm1(-codes / pages) : 0;
}

double
hnswf_exact_time(const HnswfStore *store, HnswfStrategy strategy,
				 const HnswfFilterEstimate *estimate)
{
	double matches = estimate->rows * estimate->selectivity;
	double cells = hnswf_cell_count(store);
	double pages = code_pages(store, matches, cells);

	return cached_time(store, 0, 0, cells) + (2 * cells + pages) * LOCK_TIME +
		   matches *
			   (NEXT_CODE_TIME + NEXT_BYTE_TIME * hnswf_code_bytes(store)) +
		   estimate->cold_share * READ_TIME * (cells + pages);
}

double
hnswf_ordering_time(double bounded, double kept)
{
	return bounded * MARGIN_TIME + kept * KEEP_TIME;
}

static HnswfWorkEstimate
estimate_work(const HnswfStore *store, HnswfStrategy strategy,
			  const HnswfFilterEstimate *estimate, double selectivity)
{
	HnswfRequest request = {strategy, estimate->target_recall, estimate->wanted,
							selectivity, estimate->linked_column};

	return hnswf_estimate_work(hnswf_meta(store), &request);
}

double
hnswf_work_time(const HnswfStore *store, HnswfStrategy strategy,
				HnswfWorkEstimate work, double cold_share)
{
	if (isinf(work.distances))
		return INFINITY;
	if (strategy != HNSWF_SWEEP)
		return SETUP_TIME + random_access_time(store, work.distances,
											   work.lists, work.cells,
											   cold_share);
	return SETUP_TIME +
		   hnswf_cell_count(store) *
			   (RANK_TIME + RANK_BYTE_TIME * hnswf_code_bytes(store)) +
		   cached_time(store, work.distances, 0, work.cells) +
		   cold_share * READ_TIME *
			   (work.cells + code_pages(store, work.distances, work.cells));
}

HnswfWorkEstimate
hnswf_sweep_work(const HnswfStore *store, const HnswfFilterEstimate *estimate)
{
	HnswfWorkEstimate work =
		estimate_work(store, HNSWF_SWEEP, estimate, estimate->density);

	work.cells = Min(work.cells, hnswf_cell_count(store));
	work.distances =
		Min(work.distances,
			estimate->rows * Max(estimate->selectivity, estimate->nearby));
	return work;
}

double
hnswf_sweep_time(const HnswfStore *store, HnswfStrategy strategy,
				 const HnswfFilterEstimate *estimate)
{
	return hnswf_work_time(store, strategy, hnswf_sweep_work(store, estimate),
						   estimate->cold_share);
}

double
hnswf_walk_time(const HnswfStore *store, HnswfStrategy strategy,
				const HnswfFilterEstimate *estimate)
{
	return hnswf_work_time(
		store, strategy,
		estimate_work(store, strategy, estimate, estimate->nearby),
		estimate->cold_share);
}

double
hnswf_subgraph_walk_time(const HnswfStore *store, HnswfStrategy strategy,
						 const HnswfFilterEstimate *estimate)
{
	HnswfWorkEstimate work =
		estimate_work(store, strategy, estimate, estimate->within_subgraph);

	/* For a rare value, the cells are read in order until one has a seed. */
	work.cells += Min(estimate->within_subgraph /
						  (estimate->selectivity * hnswf_meta(store)->capacity),
					  hnswf_cell_count(store));
	return hnswf_work_time(store, strategy, work, estimate->cold_share);
}
