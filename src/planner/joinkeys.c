/*
 * joinkeys.c
 *	  Testing in the index whether a row will find a partner in a join.
 *
 * If an equivalence class has a filter column and a column of another table,
 * then a row that equals none of that table's rows is sure to be dropped.  The
 * search node scans the other table once more, by itself, and gives the index
 * the list of its keys.  The join stays as it is, and tests each row again.
 *
 * Under row security, core puts only leakproof clauses in a class.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "base/compat.h"
#include "executor/searchplan.h"
#include "planner/isolation.h"
#include "planner/joinkeys.h"
#include "pushdown/operand.h"
#include "pushdown/pushdown.h"

#define KEY_TIME 150.0 /* nanoseconds to collect a key and compile it */

/* Keys that take less are collected at once, rather than search twice. */
#define NEGLIGIBLE_TIME 50000.0

/* Would a second scan of it give the same rows, and do nothing else? */
static bool
is_repeatable_table(PlannerInfo *root, RelOptInfo *rel)
{
	RangeTblEntry *rte = root->simple_rte_array[rel->relid];
	List *clauses = NIL;
	ListCell *cell;

	if (rel->reloptkind != RELOPT_BASEREL || rte->rtekind != RTE_RELATION ||
		rte->inh || rte->tablesample != NULL ||
		rte->relkind == RELKIND_FOREIGN_TABLE || IS_DUMMY_REL(rel) ||
		!bms_is_empty(rel->lateral_relids))
		return false;
	foreach(cell, rel->baserestrictinfo)
		clauses = lappend(clauses, lfirst_node(RestrictInfo, cell)->clause);
	return !contain_volatile_functions((Node *) clauses) &&
		   !contain_subplans((Node *) clauses);
}

/* The table of which the member is a column, if its keys can be collected. */
static RelOptInfo *
partner_of(PlannerInfo *root, RelOptInfo *rel, const EquivalenceMember *member)
{
	Node *column = (Node *) member->em_expr;
	RelOptInfo *partner;
	int relid;

	if (IsA(column, RelabelType))
		column = (Node *) ((RelabelType *) column)->arg;
	if (!IsA(column, Var) || ((Var *) column)->varattno <= 0 ||
		!bms_get_singleton_member(member->em_relids, &relid) ||
		relid == rel->relid || bms_is_member(relid, rel->top_parent_relids))
		return NULL;
	partner = root->simple_rel_array[relid];
	return partner && is_repeatable_table(root, partner) ? partner : NULL;
}

static Path *
cheapest_scan(PlannerInfo *root, RelOptInfo *rel, Expr *key)
{
	Path *best = create_seqscan_path(root, rel, NULL, 0);
	ListCell *cell;

	foreach(cell, hnswf_paths_in_isolation(root, rel, rel->indexlist,
										   rel->baserestrictinfo, NIL, false))
	{
		if (compare_path_costs(lfirst(cell), best, TOTAL_COST) < 0)
			best = lfirst(cell);
	}
	best->pathtarget = create_empty_pathtarget();
	add_column_to_pathtarget(best->pathtarget, key, 0);
	return best;
}

static double
distinct_values(PlannerInfo *root, Node *expr)
{
	VariableStatData statistics;
	bool is_default;
	double count;

	examine_variable(root, expr, 0, &statistics);
	count = get_variable_numdistinct(&statistics, &is_default);
	ReleaseVariableStats(statistics);
	return count;
}

/* "column = ANY (NULL)", whose array the search node replaces; or NULL. */
static Expr *
make_list_test(const EquivalenceClass *class, Node *column, Expr *key)
{
	Oid type = exprType((Node *) key);
	Oid array_type = get_array_type(type);
	ScalarArrayOpExpr *test = makeNode(ScalarArrayOpExpr);

	test->opno =
		get_opfamily_member(linitial_oid(class->ec_opfamilies),
							exprType(column), type, BTEqualStrategyNumber);
	if (!OidIsValid(test->opno) || !OidIsValid(array_type))
		return NULL;
	test->useOr = true;
	test->inputcollid = class->ec_collation;
	test->args =
		list_make2(column, makeNullConst(array_type, -1, class->ec_collation));
	test->location = -1;
	return (Expr *) test;
}

/*
 * Keys that are dear, beside the rows that they are expected to save, wait
 * until as much has been spent on rows.  The estimates then ignore them.
 */
static void
schedule(HnswfJoinKeys *join, const HnswfRowGoal *goal)
{
	double time = hnswf_scan_time(join->path) + join->path->rows * KEY_TIME;
	double saved = goal->rows * (1 / join->selectivity - 1) * HNSWF_ROW_TIME;

	if (time <= saved + NEGLIGIBLE_TIME)
		join->time = time;
	else
	{
		join->delay = (int) Min(time / HNSWF_ROW_TIME, PG_INT32_MAX);
		join->selectivity = 1;
	}
}

static void
consider_partner(PlannerInfo *root, HnswfPlannedSearch *search,
				 const HnswfRowGoal *goal, const EquivalenceClass *class,
				 Node *column, const EquivalenceMember *member)
{
	RelOptInfo *partner = partner_of(root, search->scan->path.parent, member);
	Expr *test =
		partner ? make_list_test(class, column, member->em_expr) : NULL;
	HnswfJoinKeys *join;
	double ours, theirs;

	if (test == NULL)
		return;
	ours = distinct_values(root, column);
	theirs = distinct_values(root, (Node *) member->em_expr);

	/* Such as the table that a foreign key refers to. */
	if (partner->baserestrictinfo == NIL && theirs > ours / 2)
		return;

	join = palloc0(sizeof(HnswfJoinKeys));
	join->path = cheapest_scan(root, partner, member->em_expr);
	join->selectivity = Min(Min(partner->rows, theirs) / Max(ours, theirs), 1);
	schedule(join, goal);
	join->clause =
		hnswf_derive_join_test(root, search->scan, test, join->selectivity);
	if (join->clause != NULL)
		search->joins = lappend(search->joins, join);
}

static void
consider_class(PlannerInfo *root, HnswfPlannedSearch *search,
			   const HnswfRowGoal *goal, EquivalenceClass *class)
{
	IndexOptInfo *index = search->scan->indexinfo;
	ListCell *column;
	ListCell *cell;

	foreach(column, hnswf_members_of(root, class, index->rel))
	{
		HnswfOperand operand;

		if (!hnswf_match_operand(index, lfirst(column), &operand))
			continue;
		foreach(cell, class->ec_members)
		{
			if (((EquivalenceMember *) lfirst(cell))->em_is_child)
				break;
			consider_partner(root, search, goal, class, lfirst(column),
							 lfirst(cell));
		}
	}
}

void
hnswf_add_join_keys(PlannerInfo *root, HnswfPlannedSearch *search,
					const HnswfRowGoal *goal)
{
	Path *path = &search->scan->path;
	ListCell *cell;

	/* A row that is locked may be read again in a newer version. */
	if (!path->parent->has_eclass_joins || path->param_info != NULL ||
		root->rowMarks != NIL || root->parse->commandType != CMD_SELECT)
		return;

	foreach(cell, root->eq_classes)
	{
		EquivalenceClass *class = lfirst(cell);

		if (list_length(class->ec_members) > 1 && !class->ec_has_const &&
			!class->ec_has_volatile && !class->ec_broken)
			consider_class(root, search, goal, class);
	}
}
