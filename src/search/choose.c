/*
 * choose.c
 *	  The cost model, the choice of strategy, and prices for the planner.
 */
#include "postgres.h"

#include <math.h>

#include "search/choose.h"
#include "search/price.h"

/* Fetching and scoring a code from anywhere in the index. */
#define STRAY_CODE_COST 25.0
#define STRAY_BYTE_COST 0.14

/* Scoring the next of a run of codes, and ranking a centroid. */
#define NEXT_CODE_COST 6.0
#define NEXT_BYTE_COST 0.1
#define RANK_COST 4.0
#define RANK_BYTE_COST 0.03

#define LIST_COST 200.0	  /* reading a list and looking up its nodes */
#define CELL_COST 260.0	  /* testing a cell's keys */
#define LOCK_COST 120.0	  /* pinning and locking a page */
#define READ_COST 2100.0  /* a page from the kernel's cache */
#define MARGIN_COST 14.0  /* bounding an estimate */
#define KEEP_COST 60.0	  /* passing a row through a heap */
#define SETUP_COST 3000.0 /* what a traversal or sweep has over exact */

/* A traversal comes back to some of its pages while they are still there. */
#define FRESH_SHARE 0.9

/* Each doubling of the index beyond this size makes a stray access dearer. */
#define FITTED_BLOCKS (256.0 * 1024 * 1024 / BLCKSZ)
#define RISE_PER_DOUBLING 0.15

/* Calibration cannot see so few misses. */
#define MAX_APPROXIMATE_RECALL 0.999

bool
hnswf_may_approximate(void)
{
	return hnswf_target_recall <= MAX_APPROXIMATE_RECALL &&
		   hnswf_strategy != HNSWF_EXACT;
}

static double
cost_of(const HnswfStore *store, double distances, double lists, double cells)
{
	double size = store->meta.next_block / FITTED_BLOCKS;
	double cost = distances * (STRAY_CODE_COST +
							   STRAY_BYTE_COST * store->layout->code_size) +
				  lists * LIST_COST + cells * CELL_COST;

	return size > 1 ? cost * (1 + RISE_PER_DOUBLING * log2(size)) : cost;
}

static double
wandering_cost(const HnswfStore *store, double distances, double lists,
			   double cells, double cold_share)
{
	return cost_of(store, distances, lists, cells) +
		   cold_share * READ_COST * FRESH_SHARE * (distances + lists + cells);
}

double
hnswf_work_cost(const HnswfStore *store, double cold_share)
{
	const HnswfWork *work = &store->work;

	return wandering_cost(store, (double) work->distances, (double) work->lists,
						  (double) work->cells, cold_share);
}

/* How many pages hold that many codes, scattered over that many cells. */
static double
code_pages(const HnswfStore *store, double codes, double cells)
{
	double pages = cells * store->meta.capacity / store->layout->codes_per_page;

	return pages > 0 ? pages * -expm1(-codes / pages) : 0;
}

static double
exact_cost(const HnswfStore *store, const HnswfOutlook *outlook)
{
	double matches = outlook->rows * outlook->selectivity;
	double cells = store->meta.ncells;
	double pages = code_pages(store, matches, cells);

	return cost_of(store, 0, 0, cells) + (2 * cells + pages) * LOCK_COST +
		   matches *
			   (NEXT_CODE_COST + NEXT_BYTE_COST * store->layout->code_size) +
		   outlook->cold_share * READ_COST * (cells + pages);
}

static double
sweep_cost(const HnswfStore *store, const HnswfOutlook *outlook)
{
	HnswfTask task = {outlook->wanted, outlook->density};
	HnswfForecast forecast = hnswf_forecast(&store->meta, HNSWF_SWEEP, &task);

	/* A sweep can always reach the target, by going through every cell. */
	double cells = Min(forecast.cells, store->meta.ncells);
	double codes =
		Min(forecast.distances,
			outlook->rows * Max(outlook->selectivity, outlook->nearby));

	return SETUP_COST +
		   store->meta.ncells *
			   (RANK_COST + RANK_BYTE_COST * store->layout->code_size) +
		   cost_of(store, codes, 0, cells) +
		   outlook->cold_share * READ_COST *
			   (cells + code_pages(store, codes, cells));
}

static double
traversal_cost(const HnswfStore *store, HnswfStrategy strategy,
			   const HnswfOutlook *outlook)
{
	HnswfTask task = {outlook->wanted, outlook->nearby, outlook->linked_column};
	HnswfForecast forecast;

	if (strategy == HNSWF_LINKED)
		task.selectivity = outlook->within_subgraph;
	forecast = hnswf_forecast(&store->meta, strategy, &task);
	if (!forecast.reaches_target)
		return INFINITY;

	/* A rare value's seeds take a sweep to find. */
	if (strategy == HNSWF_LINKED)
		forecast.cells += Min(outlook->within_subgraph /
								  (outlook->selectivity * store->meta.capacity),
							  store->meta.ncells);
	return SETUP_COST + wandering_cost(store, forecast.distances,
									   forecast.lists, forecast.cells,
									   outlook->cold_share);
}

static bool
applies(HnswfStrategy strategy, const HnswfOutlook *outlook)
{
	switch (strategy)
	{
		case HNSWF_ACORN:
		case HNSWF_FUSED:
			/* Their curves hold for matches that are evenly scattered. */
			return outlook->selectivity < 0.5 &&
				   outlook->nearby == outlook->selectivity;
		case HNSWF_LINKED:
			return outlook->linked_column >= 0;
		case HNSWF_SWEEP:
			return hnswf_enable_sweep;
		default:
			return true;
	}
}

double
hnswf_strategy_cost(const HnswfStore *store, HnswfStrategy strategy,
					const HnswfOutlook *outlook)
{
	if (!applies(strategy, outlook))
		return INFINITY;
	if (strategy == HNSWF_EXACT)
		return exact_cost(store, outlook);
	if (strategy == HNSWF_SWEEP)
		return sweep_cost(store, outlook);
	return traversal_cost(store, strategy, outlook);
}

HnswfStrategy
hnswf_choose(const HnswfStore *store, const HnswfOutlook *outlook,
			 HnswfStrategy first, double *cost)
{
	HnswfStrategy best = HNSWF_EXACT;

	*cost = hnswf_strategy_cost(store, best, outlook);
	for (HnswfStrategy strategy = first; strategy < HNSWF_EXACT; strategy++)
	{
		double candidate = hnswf_strategy_cost(store, strategy, outlook);

		if (candidate < *cost)
		{
			*cost = candidate;
			best = strategy;
		}
	}
	return best;
}

static void
price_approximation(const HnswfStore *store, HnswfOutlook *outlook,
					double wanted, HnswfPrice *price)
{
	hnswf_choose(store, outlook, HNSWF_GATE, &price->first);
	price->wanted = price->first;
	outlook->wanted = wanted;
	if (wanted > HNSWF_CURVE_ROWS)
		hnswf_choose(store, outlook, HNSWF_GATE, &price->wanted);
	price->wanted = Max(price->wanted, price->first);
	price->all += price->wanted;
	price->reranks = store->meta.bits == 4 ? 1.6 : 1.2;
}

/* The planner times our rivals as if all were cached, so we do the same. */
HnswfPrice
hnswf_price_scan(Relation index, double rows, double selectivity, double wanted,
				 bool approximate)
{
	HnswfStore *store = hnswf_store_open(index);
	HnswfOutlook outlook = {rows,		 HNSWF_CURVE_ROWS, selectivity,
							selectivity, selectivity,	   -1};
	HnswfPrice price = {.reranks = 1, .dimensions = store->meta.dimensions};
	double matches = rows * selectivity;

	if (store->meta.ncells > 0)
	{
		price.first = exact_cost(store, &outlook) + matches * MARGIN_COST;
		price.wanted = price.first + Min(wanted, matches) * KEEP_COST;
		price.all = 2 * price.first + matches * KEEP_COST;
		price.reranks = store->meta.bits == 4 ? 10 : 2;
		if (approximate && hnswf_may_approximate())
			price_approximation(store, &outlook, wanted, &price);
	}
	hnswf_store_close(store);
	return price;
}
