/*
 * subquery.c
 *	  The result of an uncorrelated IN (SELECT ...) as an array.
 *
 * In a row-security policy or under an OR, IN and EXISTS become not joins but
 * hashed SubPlans, whose tables a scan cannot see.  So we run a copy of the
 * subquery's plan as an InitPlan.  The two must give the same rows.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/subselect.h"
#include "utils/lsyscache.h"

#include "executor/scankeys.h"
#include "pushdown/operand.h"
#include "pushdown/subquery.h"

static SubPlan *
hashed_subplan(Node *node)
{
	ListCell *cell;

	if (IsA(node, SubPlan))
		return ((SubPlan *) node)->useHashTable ? (SubPlan *) node : NULL;
	foreach(cell, castNode(AlternativeSubPlan, node)->subplans)
		if (hashed_subplan(lfirst(cell)) != NULL)
			return lfirst(cell);
	return NULL;
}

/*
 * Is this level's result fixed by the snapshot?  Also refuses append relations
 * and subquery scans, whose planner data set_plan_references() changes in place
 * and so cannot process for two plans.
 */
static bool
level_is_repeatable(PlannerInfo *level)
{
	Query *query = level->parse;

	if (query->limitCount != NULL || query->limitOffset != NULL ||
		query->hasDistinctOn || query->hasAggs || query->hasWindowFuncs ||
		query->rowMarks != NIL || level->append_rel_list != NIL)
		return false;

	for (int i = 1; i < level->simple_rel_array_size; i++)
	{
		RelOptInfo *rel = level->simple_rel_array[i];
		RangeTblEntry *rte = level->simple_rte_array[i];

		if (rel != NULL && (rel->subroot != NULL || rte->tablesample != NULL ||
							rte->relkind == RELKIND_FOREIGN_TABLE))
			return false;
	}
	return !contain_volatile_functions((Node *) query);
}

/* Checks the subquery and every subquery in it. */
static bool
is_repeatable(PlannerInfo *subroot)
{
	ListCell *cell;

	foreach(cell, subroot->glob->subroots)
	{
		PlannerInfo *ancestor = lfirst(cell);

		while (ancestor != NULL && ancestor != subroot)
			ancestor = ancestor->parent_root;
		if (ancestor != NULL && !level_is_repeatable(lfirst(cell)))
			return false;
	}
	return true;
}

/* Does this level, or any subquery of it, read a value of an outer one? */
static bool
is_correlated(const PlannerInfo *root)
{
	while ((root = root->parent_root) != NULL)
	{
		if (root->plan_params != NIL || root->hasRecursion)
			return true;
	}
	return false;
}

/* Scans that share a correlated hashed SubPlan can leave each other stale. */
static bool
has_unshareable_subplan(Node *node, PlannerInfo *root)
{
	SubPlan *hashed;

	if (node == NULL)
		return false;
	if (IsA(node, SubPlan) || IsA(node, AlternativeSubPlan))
	{
		hashed = hashed_subplan(node);
		if (hashed == NULL || is_correlated(root) ||
			!is_repeatable(list_nth(root->glob->subroots, hashed->plan_id - 1)))
			return true;
		node = (Node *) hashed;
	}
	return expression_tree_walker(node, has_unshareable_subplan, root);
}

bool
hnswf_may_run_twice(PlannerInfo *root, Node *clause)
{
	return !contain_volatile_functions(clause) &&
		   !has_unshareable_subplan(clause, root);
}

/* Every path and partition shares one InitPlan, which it finds by name. */
static Param *
result_array(PlannerInfo *root, SubPlan *subplan, Oid array_type)
{
	char *name = psprintf(HNSWF_COPY_PREFIX "%d", subplan->plan_id);
	Param *param = SS_make_initplan_output_param(root, array_type, -1,
												 subplan->firstColCollation);
	SubPlan *initplan;
	ListCell *cell;

	foreach(cell, root->init_plans)
	{
		initplan = lfirst_node(SubPlan, cell);
		if (strcmp(initplan->plan_name, name) == 0)
		{
			param->paramid = linitial_int(initplan->setParam);
			return param;
		}
	}

	SS_make_initplan_from_plan(
		root, list_nth(root->glob->subroots, subplan->plan_id - 1),
		copyObject(planner_subplan_get_plan(root, subplan)), param);
	initplan = llast_node(SubPlan, root->init_plans);
	initplan->subLinkType = ARRAY_SUBLINK;
	initplan->plan_name = name;
	return param;
}

bool
hnswf_copies_subquery(const PlannerInfo *root)
{
	ListCell *cell;

	foreach(cell, root->init_plans)
	{
		if (hnswf_copied_subplan(lfirst(cell)) != 0)
			return true;
	}
	return false;
}

static bool
is_copied(const PlannerInfo *root, const SubPlan *subplan)
{
	ListCell *cell;

	foreach(cell, root->init_plans)
	{
		if (hnswf_copied_subplan(lfirst(cell)) == subplan->plan_id)
			return true;
	}
	return false;
}

bool
hnswf_choose_hashed_subplans(Node *node, PlannerInfo *root)
{
	if (node == NULL)
		return false;
	if (IsA(node, AlternativeSubPlan))
	{
		SubPlan *hashed = hashed_subplan(node);

		if (hashed != NULL && is_copied(root, hashed))
			((AlternativeSubPlan *) node)->subplans = list_make1(hashed);
	}
	return expression_tree_walker(node, hnswf_choose_hashed_subplans, root);
}

static bool
is_subplan_output(Node *node, SubPlan *subplan)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	return IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC &&
		   list_length(subplan->paramIds) == 1 &&
		   ((Param *) node)->paramid == linitial_int(subplan->paramIds);
}

Expr *
hnswf_subquery_as_list(PlannerInfo *root, IndexOptInfo *index, Node *node)
{
	SubPlan *subplan = hashed_subplan(node);
	ScalarArrayOpExpr *list;
	HnswfOperand operand;
	PlannerInfo *subroot;
	OpExpr *test;
	Oid array_type;

	if (subplan == NULL || !IsA(subplan->testexpr, OpExpr))
		return NULL;

	/* The copy of a level that plans min() cannot have InitPlans of its own. */
	subroot = list_nth(root->glob->subroots, subplan->plan_id - 1);
	if (subroot->parent_root != root)
		return NULL;

	test = (OpExpr *) subplan->testexpr;
	array_type = get_array_type(subplan->firstColType);
	if (!OidIsValid(array_type) ||
		!is_subplan_output(lsecond(test->args), subplan) ||
		!hnswf_match_operand(index, linitial(test->args), &operand) ||
		!is_repeatable(subroot))
		return NULL;

	list = makeNode(ScalarArrayOpExpr);
	list->opno = test->opno;
	list->useOr = true;
	list->inputcollid = test->inputcollid;
	list->args = list_make2(linitial(test->args),
							result_array(root, subplan, array_type));
	list->location = -1;
	return (Expr *) list;
}
