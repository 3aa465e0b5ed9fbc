/*
 * cost.c
 *	  Planner costs of hnswf scans.
 *
 * The rivals of an ordered scan are a B-tree or sequential scan under a Sort.
 * Core charges them nothing for detoasting, next to nothing for the distance,
 * and a disk read for each cached page, so one of their cost units may stand
 * for 0.3 or for 100 microseconds.  No fixed rate of exchange would choose
 * well.  Instead we estimate the time of both sides, and keep our cost on the
 * side of the rival's that the times call for.
 *
 * Within those bounds the cost does not vary with the selectivity of the index
 * conditions, nor with small LIMITs.  The scan adapts to both at run time, so a
 * generic plan is as good as a custom one, and the plan cache can only tell
 * from their costs being equal.
 */
#include "postgres.h"

#include "access/genam.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "base/compat.h"
#include "planner/cost.h"
#include "planner/pushdown.h"
#include "planner/skew.h"
#include "search/price.h"

/* Nanoseconds, with the data in shared buffers. */
#define FETCH_TIME 900.0	 /* a heap row, by TID */
#define SEQUENTIAL_TIME 60.0 /* a heap row, in a sequential scan */
#define BITMAP_TIME 150.0	 /* a TID, from another index into a set */
#define OPERATOR_TIME 100.0	 /* a distance, and its place in a Sort */
#define ELEMENT_TIME 0.5	 /* each dimension of that */
#define DETOAST_TIME 2500.0	 /* a vector stored out of line */
#define DETOAST_ELEMENT_TIME 1.0

/* Matches for each row wanted, at which a B-tree and a Sort break even. */
#define BREAK_EVEN_MATCHES 40

/* How far our cost stays from a rival's, for the nodes above to keep order. */
#define MARGIN 1.25

/* Enough to lose to custom plans, and too little to call for JIT. */
#define MAX_BITMAP_PENALTY 4

void
hnswf_costestimate(PlannerInfo *root, IndexPath *path, double loop_count,
				   Cost *startup_cost, Cost *total_cost,
				   Selectivity *selectivity, double *correlation, double *pages)
{
	IndexOptInfo *index = path->indexinfo;
	List *quals;

	*correlation = 0;
	*pages = index->pages;

	/*
	 * path.c prices ordered scans, and until then they must not displace other
	 * paths.  An index-only scan would visit the heap all the same.
	 */
	if (path->indexorderbys != NIL || path->path.pathtype == T_IndexOnlyScan)
	{
		*startup_cost = *total_cost = hnswf_refuse_path(&path->path);
		*selectivity = 0;
		return;
	}

	/* An unordered scan tests every key. */
	quals = get_quals_from_indexclauses(path->indexclauses);
	*selectivity =
		clauselist_selectivity(root, add_predicate_to_index_quals(index, quals),
							   index->rel->relid, JOIN_INNER, NULL);
	*startup_cost = index_other_operands_eval_cost(root, quals);
	*total_cost =
		*startup_cost + random_page_cost + index->tuples * cpu_index_tuple_cost;
}

static double
distance_time(const RelOptInfo *rel, int dimensions)
{
	double time = OPERATOR_TIME + dimensions * ELEMENT_TIME;
	double row_bytes = (double) rel->pages * BLCKSZ / Max(rel->tuples, 1);

	/* Rows too small for even a half-precision vector hold TOAST pointers. */
	if (row_bytes < dimensions * sizeof(uint16))
		time += DETOAST_TIME + dimensions * DETOAST_ELEMENT_TIME;
	return time;
}

static double
bitmap_selectivity(BitmapHeapPath *path)
{
	Cost cost;
	Selectivity selectivity;

	cost_bitmap_tree_node(path->bitmapqual, &cost, &selectivity);
	return selectivity;
}

static double
rows_wanted(const HnswfDemand *demand)
{
	return Max(demand->rows, HNSWF_USUAL_LIMIT);
}

/*
 * The time until the demand is met, if the index returns this fraction of its
 * rows.
 */
static double
search_time(const HnswfSearch *search, const HnswfDemand *demand,
			double key_selectivity, HnswfPrice *price)
{
	IndexOptInfo *index = search->scan->indexinfo;
	Relation relation = index_open(index->indexoid, NoLock);
	double matches = clamp_row_est(index->tuples * key_selectivity);
	double tested =
		Min(rows_wanted(demand) / search->heap_selectivity, matches);
	double passed = tested * search->heap_selectivity;

	*price = hnswf_price_scan(relation, Max(index->tuples, 1), key_selectivity,
							  tested, demand->approximate);
	index_close(relation, NoLock);

	return search->bitmap_time +
		   (tested < matches ? price->wanted : price->all) +
		   (tested - passed) * FETCH_TIME +
		   passed * price->reranks *
			   (FETCH_TIME + distance_time(index->rel, price->dimensions));
}

void
hnswf_time_search(PlannerInfo *root, HnswfSearch *search,
				  const HnswfDemand *demand)
{
	RelOptInfo *rel = search->scan->path.parent;
	double least = 1 / Max(rel->tuples, 1);
	double on_keys = clauselist_selectivity(
		root, hnswf_index_conditions(search->scan), 0, JOIN_INNER, NULL);
	double on_heap =
		clauselist_selectivity(root, search->heap_clauses, 0, JOIN_INNER, NULL);
	HnswfPrice price;

	search->tid_selectivity = 1;
	search->bitmap_time = 0;
	if (search->bitmap)
	{
		search->tid_selectivity =
			Max(bitmap_selectivity(search->bitmap), least);
		search->bitmap_time =
			search->tid_selectivity * rel->tuples * BITMAP_TIME;
	}
	search->key_selectivity = Max(on_keys * search->tid_selectivity, least);
	search->heap_selectivity =
		Min(Max(on_heap, least) / search->tid_selectivity, 1);
	search->time = search_time(search, demand, search->key_selectivity, &price);
	search->distance_time = distance_time(rel, price.dimensions);
}

static bool
is_rival(const Path *path)
{
	return (path->pathtype == T_SeqScan || path->pathtype == T_IndexScan ||
			path->pathtype == T_BitmapHeapScan) &&
		   bms_equal(PATH_REQ_OUTER(path), path->parent->lateral_relids) &&
		   !hnswf_path_is_disabled(path) &&
		   !(IsA(path, IndexPath) && ((IndexPath *) path)->indexorderbys);
}

/* The time to read a rival's rows and sort them by distance. */
static double
rival_time(Path *rival, const HnswfSearch *search)
{
	RelOptInfo *rel = rival->parent;
	double row_time = SEQUENTIAL_TIME;

	if (IsA(rival, BitmapHeapPath))
		row_time = FETCH_TIME * bitmap_selectivity((BitmapHeapPath *) rival);
	else if (IsA(rival, IndexPath))
	{
		IndexPath *scan = (IndexPath *) rival;

		/* It reads the same keys, and more of the heap. */
		if (scan->indexinfo == search->scan->indexinfo)
			return search->time * MARGIN;
		row_time = FETCH_TIME * scan->indexselectivity;
	}
	return rel->tuples * row_time + rel->rows * search->distance_time;
}

/*
 * An index scan that suits the average value of a parameter can be a thousand
 * times slower for a common one, while ours takes about the same time for all.
 */
static bool
loses_at_worst(PlannerInfo *root, Path *rival, const HnswfSearch *search)
{
	double skew = hnswf_path_skew(root, rival);

	return skew > MARGIN && rival_time(rival, search) * skew > search->time;
}

/*
 * Makes such rivals dearer than us, where they would win or would hide the cost
 * of our bitmap.  If the values that really come are rare, custom plans will be
 * cheaper still, and the plan cache will keep to them.
 */
static void
discourage_gambles(PlannerInfo *root, const HnswfSearch *search, Cost cost)
{
	ListCell *cell;

	foreach(cell, search->scan->path.parent->pathlist)
	{
		Path *rival = lfirst(cell);

		if (is_rival(rival) &&
			(search->bitmap || rival_time(rival, search) <= search->time) &&
			loses_at_worst(root, rival, search))
			rival->total_cost = Max(rival->total_cost, cost * MARGIN);
	}
}

/* The nearest cost to this one that makes the planner pick the faster side. */
static Cost
bound_by_rival(PlannerInfo *root, const HnswfSearch *search,
			   const HnswfDemand *demand, Cost cost)
{
	Path *cheapest = NULL;
	Path sort = {0};
	ListCell *cell;

	foreach(cell, search->scan->path.parent->pathlist)
	{
		Path *path = lfirst(cell);

		if (is_rival(path) &&
			(cheapest == NULL || path->total_cost < cheapest->total_cost))
			cheapest = path;
	}
	if (cheapest == NULL)
		return cost;

	hnswf_cost_sort(&sort, root, cheapest, demand->rows);
	if (hnswf_path_is_disabled(&sort))
		return cost;
	if (search->time < rival_time(cheapest, search) ||
		(demand->approximate && loses_at_worst(root, cheapest, search)))
		return Min(cost, sort.startup_cost / MARGIN);
	return Max(cost, sort.total_cost * MARGIN);
}

/* The selectivity at which to price the search, whatever its estimate. */
static double
nominal_selectivity(const HnswfSearch *search, const HnswfDemand *demand)
{
	double matches =
		BREAK_EVEN_MATCHES * rows_wanted(demand) / search->heap_selectivity;

	if (!demand->approximate || search->scan->indexclauses == NIL)
		return search->key_selectivity;
	return Min(matches / Max(search->scan->indexinfo->tuples, 1), 1);
}

/* Makes a generic plan cost what a custom one does only if it is as good. */
static Cost
cost_for_plan_cache(PlannerInfo *root, const HnswfSearch *search, Cost cost)
{
	RelOptInfo *rel = search->scan->path.parent;

	/* Unlike the scan, a bitmap does not adapt to its parameters. */
	if (search->bitmap)
	{
		double skew = hnswf_path_skew(root, &search->bitmap->path);

		return cost * Min(1 + (skew - 1) * search->bitmap_time / search->time,
						  MAX_BITMAP_PENALTY);
	}

	/*
	 * On a small table, rivals would bound the cost by amounts that vary with
	 * the parameters.  Few cost less than reading the table, so start below
	 * that.
	 */
	return Min(cost, Max(rel->pages, 1) * seq_page_cost / MARGIN);
}

void
hnswf_cost_search(PlannerInfo *root, const HnswfSearch *search,
				  const HnswfDemand *demand, Path *path)
{
	/* The rate of exchange is that of a row fetched through a B-tree. */
	double rate = (random_page_cost + cpu_tuple_cost) /
				  (FETCH_TIME + search->distance_time);
	HnswfPrice price;
	double time = search_time(search, demand,
							  nominal_selectivity(search, demand), &price);
	double before_first = Min(search->bitmap_time + price.first, time);
	Cost cost = time * rate;
	Cost while_reading;

	if (demand->approximate)
	{
		cost = cost_for_plan_cache(root, search, cost);
		discourage_gambles(root, search, cost);
	}
	cost = bound_by_rival(root, search, demand, cost);

	/* Core interpolates: it must arrive at that cost. */
	while_reading = cost * (1 - before_first / Max(time, 1)) *
					Min(demand->rows, path->rows) / rows_wanted(demand);
	path->startup_cost = cost - while_reading;
	path->total_cost = path->startup_cost + while_reading / demand->fraction;
	hnswf_accept_path(path);
}
