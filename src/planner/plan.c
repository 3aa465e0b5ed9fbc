/*
 * plan.c
 *	  The search node, from path to plan.
 *
 * The node is a CustomScan over core's own Index Scan, and perhaps over a
 * bitmap of other indexes too.  Its scan tuple is the Index Scan's output
 * followed by the distance, so that setrefs.c turns each mention of the
 * distance into a reference to the value that the index has already computed.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "executor/searchnode.h"
#include "planner/plan.h"
#include "planner/threshold.h"
#include "pushdown/pushdown.h"
#include "pushdown/value.h"

/*
 * Core puts a Result above a scan for its pseudoconstant clauses.  It does the
 * same above our node, so the child needs none.
 */
static Plan *
without_result(Plan *plan)
{
	return IsA(plan, Result) ? outerPlan(plan) : plan;
}

/*
 * Leaves to the Filter the rechecking of conditions that were derived from it.
 * Returns the positions, among the remaining rechecks followed by the Filter,
 * of the clauses that the keys test.
 */
static List *
separate_conditions(IndexPath *path, IndexScan *scan)
{
	List *conditions = hnswf_index_conditions(path);
	List *quals = scan->indexqualorig;
	List *sources = NIL;
	List *positions = NIL;
	int next = 0;
	ListCell *cell;

	scan->indexqualorig = NIL;
	foreach(cell, path->indexclauses)
	{
		IndexClause *clause = lfirst(cell);
		bool tested = list_member_ptr(conditions, clause->rinfo);

		if (clause->lossy && tested)
			sources = lappend(sources, clause->rinfo->clause);
		for (int i = 0; !clause->lossy && i < list_length(clause->indexquals);
			 i++)
		{
			if (tested)
				positions =
					lappend_int(positions, list_length(scan->indexqualorig));
			scan->indexqualorig =
				lappend(scan->indexqualorig, list_nth(quals, next + i));
		}
		next += list_length(clause->indexquals);
	}

	foreach(cell, scan->scan.plan.qual)
	{
		if (list_member(sources, lfirst(cell)))
			positions =
				lappend_int(positions, list_length(scan->indexqualorig) +
										   foreach_current_index(cell));
	}
	return positions;
}

/* The clauses of the relation's row security policies. */
static List *
policy_clauses(PlannerInfo *root, const IndexOptInfo *index)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach(cell, index->indrestrictinfo)
	{
		RestrictInfo *rinfo = lfirst(cell);

		if (hnswf_is_policy(root, rinfo) && !rinfo->pseudoconstant)
			clauses = lappend(clauses, rinfo->clause);
	}
	return clauses;
}

/* Such a subquery may be volatile, and is dearer than a distance. */
static bool
runs_subquery_for_each_row(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubPlan) && !((SubPlan *) node)->useHashTable)
		return true;
	return expression_tree_walker(node, runs_subquery_for_each_row, context);
}

/*
 * The search runs the early clauses of the Filter on a row before it computes
 * the distance.  The Index Scan runs the others, on fewer rows.  A policy is
 * always early: neither the index's expression nor the operator may see a
 * hidden row.  Returns the number of early clauses.
 */
static int
put_early_clauses_first(Plan *scan, List *policies)
{
	List *early = NIL;
	List *late = NIL;
	ListCell *cell;

	foreach(cell, scan->qual)
	{
		Node *clause = lfirst(cell);

		if (list_member(policies, clause) ||
			(late == NIL && !contain_volatile_functions(clause) &&
			 !runs_subquery_for_each_row(clause, NULL)))
			early = lappend(early, clause);
		else
			late = lappend(late, clause);
	}
	scan->qual = list_concat_copy(early, late);
	return list_length(early);
}

/*
 * Moves thresholds up to where the distance is known.  A policy stays, since
 * the Index Scan computes the user's expressions.
 */
static void
lift_thresholds(IndexPath *path, List *policies, Plan *scan, CustomScan *node)
{
	ListCell *cell;

	foreach(cell, path->indexinfo->indrestrictinfo)
	{
		RestrictInfo *rinfo = lfirst(cell);
		List *threshold = hnswf_match_threshold(path, rinfo->clause);
		bool is_policy = list_member_ptr(policies, rinfo->clause);

		if (threshold == NIL)
			continue;
		if (policies != NIL && !is_policy)
			hnswf_restrict_threshold(threshold);
		node->custom_exprs = lappend(node->custom_exprs, threshold);
		if (!is_policy && list_member(scan->qual, rinfo->clause))
		{
			scan->qual = list_delete(scan->qual, rinfo->clause);
			node->scan.plan.qual = lappend(node->scan.plan.qual, rinfo->clause);
		}
	}
}

/* The distance as the query writes it; the index has its column first. */
static Expr *
distance_as_written(IndexPath *path)
{
	OpExpr *distance = copyObject(linitial_node(OpExpr, path->indexorderbys));
	PathKey *key = linitial(path->path.pathkeys);
	EquivalenceMember *member = linitial(key->pk_eclass->ec_members);

	if (is_opclause(member->em_expr) &&
		((OpExpr *) member->em_expr)->opno == distance->opno &&
		equal(get_leftop(member->em_expr), get_rightop(distance)))
		distance->args =
			list_make2(get_rightop(distance), get_leftop(distance));
	return (Expr *) distance;
}

/*
 * Only columns come from the Index Scan.  Any other expression there might also
 * occur in custom_exprs, which are computed before there is a row.
 */
static List *
columns_of(List *tlist, List *quals)
{
	return add_to_flat_tlist(NIL,
							 pull_var_clause((Node *) list_make2(tlist, quals),
											 PVC_INCLUDE_PLACEHOLDERS));
}

static Node *
limit_to_watch(PlannerInfo *root, const CustomPath *path)
{
	Node *count = root->parse->limitCount;

	if (intVal(list_nth(path->custom_private, HNSWF_PRIVATE_MODE)) !=
			HNSWF_MODE_LIMITED ||
		IsA(count, Const) || !hnswf_is_scan_constant(count))
		return NULL;
	return copyObject(count);
}

static Plan *
create_search_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path,
				   List *tlist, List *clauses, List *children)
{
	IndexPath *index_path = linitial(path->custom_paths);
	List *output = ((Plan *) linitial(children))->targetlist;
	Plan *scan = without_result(linitial(children));
	CustomScan *node = makeNode(CustomScan);
	List *policies = policy_clauses(root, index_path->indexinfo);
	int early_clauses;

	node->methods = &hnswf_search_methods;
	node->flags = path->flags;
	node->scan.scanrelid = rel->relid;
	node->scan.plan.targetlist = tlist;
	node->custom_exprs = list_make1(limit_to_watch(root, path));
	lift_thresholds(index_path, policies, scan, node);
	early_clauses = put_early_clauses_first(scan, policies);

	scan->targetlist = columns_of(output, node->scan.plan.qual);
	node->custom_scan_tlist = lappend(
		copyObject(scan->targetlist),
		makeTargetEntry(distance_as_written(index_path),
						list_length(scan->targetlist) + 1, NULL, false));

	node->custom_plans = list_make1(scan);
	if (list_length(children) > 1)
		node->custom_plans = lappend(
			node->custom_plans, outerPlan(without_result(lsecond(children))));

	node->custom_private = list_concat_copy(
		path->custom_private,
		list_make3(makeInteger(early_clauses),
				   hnswf_scan_key_flags(root, index_path),
				   separate_conditions(index_path, castNode(IndexScan, scan))));
	return &node->scan.plan;
}

static const CustomPathMethods path_methods = {
	.CustomName = HNSWF_SEARCH_NAME, .PlanCustomPath = create_search_plan};

Path *
hnswf_create_search_path(PlannerInfo *root, const HnswfPlannedSearch *search)
{
	CustomPath *path = makeNode(CustomPath);

	path->path = search->scan->path;
	path->path.type = T_CustomPath;
	path->path.pathtype = T_CustomScan;
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->methods = &path_methods;
	path->custom_paths = list_make1(search->scan);
	if (search->bitmap)
		path->custom_paths = lappend(path->custom_paths, search->bitmap);
	path->custom_private =
		list_make2(makeInteger(HNSWF_MODE_EXACT),
				   makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8),
							 Float8GetDatum(search->tid_selectivity), false,
							 FLOAT8PASSBYVAL));
	return &path->path;
}

Path *
hnswf_copy_search_path(const Path *path, HnswfSearchMode mode)
{
	CustomPath *copy;

	if (!IsA(path, CustomPath) ||
		((const CustomPath *) path)->methods != &path_methods)
		return NULL;

	copy = makeNode(CustomPath);
	*copy = *(const CustomPath *) path;
	copy->custom_private = list_copy(copy->custom_private);
	lfirst(list_nth_cell(copy->custom_private, HNSWF_PRIVATE_MODE)) =
		makeInteger(mode);
	return &copy->path;
}
