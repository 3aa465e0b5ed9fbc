/*
 * threshold.c
 *	  Clauses that put an upper bound on the distance.
 *
 * These are "distance < bound" and "origin - distance > bound", with or without
 * equality and either way round.  The result only tells the scan when to stop;
 * the clause is still tested on each row.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"

#include "executor/searchplan.h"
#include "planner/threshold.h"
#include "pushdown/value.h"

/* InvalidOid unless this is a binary operator. */
static Oid
operator_function(Node *node)
{
	if (!is_opclause(node) || list_length(((OpExpr *) node)->args) != 2)
		return InvalidOid;
	set_opfuncid((OpExpr *) node);
	return ((OpExpr *) node)->opfuncid;
}

static bool
split_comparison(Expr *clause, Node **lesser, Node **greater)
{
	switch (operator_function((Node *) clause))
	{
		case F_FLOAT8LT:
		case F_FLOAT8LE:
		case F_FLOAT84LT:
		case F_FLOAT84LE:
		case F_FLOAT48LT:
		case F_FLOAT48LE:
			*lesser = get_leftop(clause);
			*greater = get_rightop(clause);
			return true;
		case F_FLOAT8GT:
		case F_FLOAT8GE:
		case F_FLOAT84GT:
		case F_FLOAT84GE:
		case F_FLOAT48GT:
		case F_FLOAT48GE:
			*lesser = get_rightop(clause);
			*greater = get_leftop(clause);
			return true;
		default:
			return false;
	}
}

/* If the node is the path's distance from some vector, that vector. */
static Node *
distance_from(const OpExpr *order_by, Node *node)
{
	if (!is_opclause(node) || ((OpExpr *) node)->opno != order_by->opno)
		return NULL;
	if (equal(get_leftop(node), get_leftop(order_by)))
		return get_rightop(node);
	if (equal(get_rightop(node), get_leftop(order_by)))
		return get_leftop(node);
	return NULL;
}

static Node *
as_float8(Node *expr)
{
	if (exprType(expr) == FLOAT8OID)
		return expr;
	return (Node *) makeFuncExpr(F_FLOAT8_FLOAT4, FLOAT8OID, list_make1(expr),
								 InvalidOid, InvalidOid, COERCE_IMPLICIT_CAST);
}

List *
hnswf_match_threshold(IndexPath *path, Expr *clause)
{
	OpExpr *order_by = linitial(path->indexorderbys);
	Node *lesser, *greater, *vector, *bound;
	Node *origin = NULL;

	if (!split_comparison(clause, &lesser, &greater))
		return NIL;

	vector = distance_from(order_by, lesser);
	bound = greater;
	if (vector == NULL && operator_function(greater) == F_FLOAT8MI)
	{
		vector = distance_from(order_by, get_rightop(greater));
		origin = get_leftop(greater);
		bound = lesser;
	}
	if (vector == NULL ||
		!hnswf_is_scan_constant((Node *) list_make3(vector, origin, bound)))
		return NIL;

	if (equal(vector, get_rightop(order_by)))
		vector = NULL;
	return list_make4(vector, origin, as_float8(bound), NULL);
}

void
hnswf_restrict_threshold(List *threshold)
{
	lfirst(list_nth_cell(threshold, HNSWF_THRESHOLD_RESTRICTED)) =
		makeBoolConst(true, false);
}
