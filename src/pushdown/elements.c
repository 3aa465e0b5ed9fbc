/*
 * elements.c
 *	  Recognizing a subquery that looks for an element of a jsonb array.
 *
 * The form is EXISTS (SELECT FROM jsonb_array_elements_text(array) element
 * WHERE element = value), or the same with = ANY.  Core runs it for each row,
 * as a SubPlan that receives the row's columns as parameters.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"

#include "pushdown/elements.h"
#include "pushdown/operand.h"
#include "pushdown/value.h"

/* The array whose elements are the query's only source of rows, or NULL. */
static Node *
scanned_array(PlannerInfo *subroot)
{
	Query *query = subroot->parse;
	List *from = query->jointree->fromlist;
	RangeTblEntry *rte;
	Node *call;
	List *args;

	/* These give a row even if WHERE passes none. */
	if (query->hasAggs || query->groupingSets != NIL || subroot->hasHavingQual)
		return NULL;
	if (list_length(from) != 1 || !IsA(linitial(from), RangeTblRef))
		return NULL;
	rte = rt_fetch(linitial_node(RangeTblRef, from)->rtindex, query->rtable);
	if (rte->rtekind != RTE_FUNCTION || list_length(rte->functions) != 1)
		return NULL;
	call = linitial_node(RangeTblFunction, rte->functions)->funcexpr;
	if (hnswf_called_function(call, &args) != F_JSONB_ARRAY_ELEMENTS_TEXT)
		return NULL;
	return linitial(args);
}

/* Replaces each parameter that the outer query passes by its argument. */
static Node *
in_outer_terms(Node *node, SubPlan *subplan)
{
	ListCell *id;
	ListCell *argument;

	if (node == NULL)
		return NULL;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
	{
		forboth(id, subplan->parParam, argument, subplan->args)
			if (lfirst_int(id) == ((Param *) node)->paramid)
				return lfirst(argument);
	}
	return expression_tree_mutator(node, in_outer_terms, subplan);
}

static bool
match_comparison(Node *clause, SubPlan *subplan, HnswfElementTest *test)
{
	List *args;

	if (IsA(clause, OpExpr))
	{
		args = ((OpExpr *) clause)->args;
		test->opno = ((OpExpr *) clause)->opno;
		test->quantifier = HNSWF_ONE;
	}
	else if (IsA(clause, ScalarArrayOpExpr) &&
			 ((ScalarArrayOpExpr *) clause)->useOr)
	{
		args = ((ScalarArrayOpExpr *) clause)->args;
		test->opno = ((ScalarArrayOpExpr *) clause)->opno;
		test->quantifier = HNSWF_ANY;
	}
	else
		return false;

	if (list_length(args) != 2 || !IsA(linitial(args), Var) ||
		linitial_node(Var, args)->varattno != 1 ||
		!hnswf_is_scan_constant(lsecond(args)))
		return false;
	test->collation = exprInputCollation(clause);
	test->value = (Expr *) in_outer_terms(lsecond(args), subplan);
	return true;
}

bool
hnswf_match_element_test(PlannerInfo *root, SubPlan *subplan,
						 HnswfElementTest *test)
{
	PlannerInfo *subroot = list_nth(root->glob->subroots, subplan->plan_id - 1);
	Node *array;
	ListCell *cell;

	/* The outer query cannot read the results of this one's InitPlans. */
	if (subplan->subLinkType != EXISTS_SUBLINK || subroot->init_plans != NIL)
		return false;
	array = scanned_array(subroot);
	if (array == NULL || !hnswf_is_scan_constant(array))
		return false;
	test->array = in_outer_terms(array, subplan);
	foreach(cell, (List *) subroot->parse->jointree->quals)
		if (match_comparison(lfirst(cell), subplan, test))
			return true;
	return false;
}
