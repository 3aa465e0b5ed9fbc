/*
 * path.c
 *	  The path that searches a relation through an hnswf index.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"

#include "planner/cost.h"
#include "planner/path.h"
#include "planner/plan.h"
#include "planner/threshold.h"
#include "pushdown/pushdown.h"

/*
 * The paths that core makes when it sees only these indexes, restriction
 * clauses and sort keys, and has no other path to compare them with.
 */
static List *
paths_in_isolation(PlannerInfo *root, RelOptInfo *rel, List *indexes,
				   List *clauses, List *pathkeys)
{
	RelOptInfo saved = *rel;
	List *query_pathkeys = root->query_pathkeys;
	List *paths;

	root->query_pathkeys = pathkeys;
	rel->indexlist = indexes;
	rel->baserestrictinfo = clauses;
	rel->pathlist = NIL;
	rel->joininfo = NIL;
	rel->has_eclass_joins = false;
	rel->consider_parallel = false;

	create_index_paths(root, rel);
	paths = rel->pathlist;

	saved.ppilist = rel->ppilist;
	*rel = saved;
	root->query_pathkeys = query_pathkeys;
	return paths;
}

static bool
is_ordered_scan(const Path *path, const IndexOptInfo *index)
{
	return IsA(path, IndexPath) &&
		   ((const IndexPath *) path)->indexinfo == index &&
		   ((const IndexPath *) path)->indexorderbys != NIL;
}

/* Removes the index's ordered paths, and returns the one that we can run. */
static IndexPath *
take_ordered_scan(List **paths, const IndexOptInfo *index)
{
	IndexPath *found = NULL;
	ListCell *cell;

	foreach(cell, *paths)
	{
		Path *path = lfirst(cell);

		if (!is_ordered_scan(path, index))
			continue;
		if (list_length(((IndexPath *) path)->indexorderbys) == 1 &&
			bms_equal(PATH_REQ_OUTER(path), path->parent->lateral_relids))
			found = (IndexPath *) path;
		*paths = foreach_delete_current(*paths, cell);
	}
	return found;
}

/* Another kind of vector index would keep none of our promises. */
static void
drop_ordered_scans(RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		IndexPath *path = lfirst(cell);

		if (IsA(path, IndexPath) && path->indexorderbys != NIL)
			rel->pathlist = foreach_delete_current(rel->pathlist, cell);
	}
}

/* The sort key of a UNION ALL is a column, whatever its arms compute. */
static bool
is_union_arm(PlannerInfo *root, RelOptInfo *rel)
{
	return rel->reloptkind == RELOPT_OTHER_MEMBER_REL &&
		   !OidIsValid(root->append_rel_array[rel->relid]->parent_reloid);
}

static bool
may_order_by(const IndexOptInfo *index, const PathKey *key)
{
	ListCell *cell;

	foreach(cell, key->pk_eclass->ec_members)
	{
		EquivalenceMember *member = lfirst(cell);
		Expr *expr = member->em_expr;

		/* Each partition has a copy, after the originals. */
		if (member->em_is_child)
			break;

		if (is_opclause(expr) &&
			OidIsValid(get_op_opfamily_sortfamily(((OpExpr *) expr)->opno,
												  index->opfamily[0])))
			return true;
	}
	return false;
}

/*
 * The scan of the index in the order of the query's first sort key, or NULL.
 *
 * Core may have made none because there are further keys, which before version
 * 17 rules out the index, or may have dropped it for another index's.
 */
static IndexPath *
find_ordered_scan(PlannerInfo *root, RelOptInfo *rel, IndexOptInfo *index)
{
	IndexPath *scan = take_ordered_scan(&rel->pathlist, index);
	PathKey *key = linitial(root->query_pathkeys);
	List *paths;

	if (scan != NULL || !(is_union_arm(root, rel) || may_order_by(index, key)))
		return scan;

	paths = paths_in_isolation(root, rel, list_make1(index),
							   rel->baserestrictinfo, list_make1(key));
	return take_ordered_scan(&paths, index);
}

static List *
find_heap_clauses(IndexPath *scan)
{
	List *conditions = hnswf_index_conditions(scan);
	List *clauses = NIL;
	ListCell *cell;

	foreach(cell, scan->indexinfo->indrestrictinfo)
	{
		RestrictInfo *rinfo = lfirst(cell);

		if (!rinfo->pseudoconstant && !list_member_ptr(conditions, rinfo) &&
			hnswf_match_threshold(scan, rinfo->clause) == NIL)
			clauses = lappend(clauses, rinfo);
	}
	return clauses;
}

/* Core's best way to answer some of the clauses with a bitmap, or NULL. */
static BitmapHeapPath *
find_bitmap(PlannerInfo *root, RelOptInfo *rel, List *clauses)
{
	List *indexes = NIL;
	List *paths;
	ListCell *cell;

	if (clauses == NIL || !enable_bitmapscan ||
		!bms_is_empty(rel->lateral_relids))
		return NULL;

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);
		IndexOptInfo *copy;

		if (!index->amhasgetbitmap)
			continue;
		copy = palloc(sizeof(IndexOptInfo));
		*copy = *index;
		copy->amhasgettuple = false;
		copy->indrestrictinfo = clauses;
		indexes = lappend(indexes, copy);
	}

	paths = paths_in_isolation(root, rel, indexes, clauses, NIL);
	return paths ? linitial_node(BitmapHeapPath, paths) : NULL;
}

static void
consider_search(PlannerInfo *root, HnswfPlannedSearch *search,
				const HnswfRowGoal *goal, HnswfPlannedSearch *best)
{
	hnswf_time_search(root, search, goal);
	if (best->scan == NULL || search->time < best->time)
		*best = *search;
}

static void
consider_scan(PlannerInfo *root, IndexPath *scan, const HnswfRowGoal *goal,
			  HnswfPlannedSearch *best)
{
	HnswfPlannedSearch search = {.scan = scan};

	hnswf_derive_conditions(root, scan);
	search.heap_clauses = find_heap_clauses(scan);
	consider_search(root, &search, goal, best);

	search.bitmap = find_bitmap(root, scan->path.parent, search.heap_clauses);
	if (search.bitmap)
		consider_search(root, &search, goal, best);
}

void
hnswf_add_search_path(PlannerInfo *root, RelOptInfo *rel)
{
	HnswfPlannedSearch best = {0};
	HnswfRowGoal goal = {0};
	Path *path;
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);
		IndexPath *scan =
			hnswf_is_index(index) ? find_ordered_scan(root, rel, index) : NULL;

		if (scan == NULL)
			continue;
		if (best.scan == NULL)
			goal = hnswf_row_goal(root, rel->rows);
		consider_scan(root, scan, &goal, &best);
	}
	if (best.scan == NULL)
		return;

	drop_ordered_scans(rel);
	path = &best.scan->path;
	path->parallel_safe = rel->consider_parallel;
	hnswf_cost_search(root, &best, &goal, path);
	add_path(rel, hnswf_create_search_path(root, &best));
}
