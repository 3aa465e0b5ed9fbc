/*
 * outerlimit.c
 *	  A LIMIT that an outer query puts on a subquery.
 *
 * The subquery's Query is the planner's own copy, and core reads its LIMIT
 * again when it makes the level's last paths.  So one that we add while the
 * level is being planned works as if the user had written it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"

#include "base/compat.h"
#include "planner/outerlimit.h"
#include "planner/rowgoal.h"

/*
 * The level's one relation, if that is a subquery which is now being planned.
 * Its other subqueries were planned before it had any relations.
 */
static RelOptInfo *
subquery_in_planning(PlannerInfo *outer)
{
	RelOptInfo *rel;
	int relid;

	if (outer == NULL || !bms_get_singleton_member(outer->all_baserels, &relid))
		return NULL;
	rel = outer->simple_rel_array[relid];
	if (rel->rtekind != RTE_SUBQUERY || outer->simple_rte_array[relid]->inh ||
		rel->subroot != NULL)
		return NULL;
	return rel;
}

PlannerInfo *
hnswf_limiting_level(PlannerInfo *root)
{
	PlannerInfo *outer = root->parent_root;
	RelOptInfo *rel = subquery_in_planning(outer);

	/* Core has by now moved down all the clauses that it can. */
	if (rel == NULL || rel->baserestrictinfo != NIL ||
		root->parse->limitCount != NULL || root->parse->limitOffset != NULL ||
		root->parse->rowMarks != NIL || outer->rowMarks != NIL ||
		outer->parse->hasWindowFuncs || !hnswf_keeps_rows(outer->parse) ||
		!hnswf_has_fixed_limit(outer->parse))
		return NULL;
	return outer;
}

bool
hnswf_sorts_alike(PlannerInfo *outer, SortGroupClause *outer_key,
				  PlannerInfo *root, const SortGroupClause *key)
{
	Var *column =
		(Var *) get_sortgroupclause_expr(outer_key, outer->processed_tlist);
	TargetEntry *entry =
		get_sortgroupref_tle(key->tleSortGroupRef, root->processed_tlist);

	return IsA(column, Var) && column->varattno == entry->resno &&
		   column->varcollid == exprCollation((Node *) entry->expr) &&
		   outer_key->sortop == key->sortop &&
		   outer_key->nulls_first == key->nulls_first;
}

/* Are the subquery's first rows the first in the outer order too? */
static bool
keeps_order(PlannerInfo *outer, PlannerInfo *root)
{
	ListCell *outer_key;
	ListCell *key;

	forboth(outer_key, outer->parse->sortClause, key, root->parse->sortClause)
	{
		if (!hnswf_sorts_alike(outer, lfirst(outer_key), root, lfirst(key)))
			return false;
	}
	return list_length(outer->parse->sortClause) <=
		   list_length(root->parse->sortClause);
}

/* The OFFSET moves down: a page must be cut before its rows are sorted. */
static bool
adopt_limit(PlannerInfo *root)
{
	PlannerInfo *outer = hnswf_limiting_level(root);
	Query *query = root->parse;

	if (outer == NULL || !keeps_order(outer, root) ||
		(outer->parse->limitOffset != NULL &&
		 contain_volatile_functions((Node *) outer->processed_tlist)))
		return false;

	query->limitCount = copyObject(outer->parse->limitCount);
	query->limitOffset = outer->parse->limitOffset;
	if (!hnswf_limit_may_approximate(root) &&
		!hnswf_window_may_approximate(root))
		return false;
	outer->parse->limitOffset = NULL;
	return true;
}

/* GREATEST(bound, 0): a LIMIT must not be negative, and NULL admits no row. */
static Node *
bound_as_limit(PlannerInfo *root, Node *bound)
{
	MinMaxExpr *limit = makeNode(MinMaxExpr);
	Oid type = exprType(bound);

	if (type != INT2OID && type != INT4OID && type != INT8OID)
		return NULL;
	limit->minmaxtype = INT8OID;
	limit->op = IS_GREATEST;
	limit->args = list_make2(
		coerce_to_target_type(NULL, copyObject(bound), type, INT8OID, -1,
							  COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1),
		makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(0),
				  false, FLOAT8PASSBYVAL));
	limit->location = -1;
	return eval_const_expressions(root, (Node *) limit);
}

/* Core has made an outer "row_number() <= n" a condition to end the window. */
static bool
adopt_row_number(PlannerInfo *root)
{
	Query *query = root->parse;
	WindowFuncLists *functions;
	ListCell *cell;

	if (!query->hasWindowFuncs || list_length(query->windowClause) != 1)
		return false;
	functions = find_window_functions((Node *) root->processed_tlist, 1);
	foreach(cell, functions->windowFuncs[1])
	{
		WindowFunc *function = lfirst(cell);
		Node *bound =
			hnswf_window_bound(linitial(query->windowClause), function);

		if (function->winfnoid == F_ROW_NUMBER && bound != NULL)
		{
			query->limitCount = bound_as_limit(root, bound);
			return hnswf_window_may_approximate(root);
		}
	}
	return false;
}

/* What core would have noted of a LIMIT before it began on the relations. */
static void
expect_few_rows(PlannerInfo *root)
{
	root->tuple_fraction = (double) hnswf_estimate_limit(root) +
						   (double) hnswf_estimate_offset(root);
	for (int i = 1; i < root->simple_rel_array_size; i++)
		if (root->simple_rel_array[i] != NULL)
			root->simple_rel_array[i]->consider_startup = true;
}

void
hnswf_adopt_outer_limit(PlannerInfo *root)
{
	static bool (*const ways[])(PlannerInfo *) = {adopt_row_number,
												  adopt_limit};
	Query *query = root->parse;

	if (root->parent_root == NULL || query->limitCount != NULL ||
		query->limitOffset != NULL)
		return;

	for (int i = 0; i < lengthof(ways); i++)
	{
		if (ways[i](root))
		{
			query->limitOption = LIMIT_OPTION_COUNT;
			expect_few_rows(root);
			return;
		}
		query->limitCount = query->limitOffset = NULL;
	}
}
