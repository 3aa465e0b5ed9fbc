/*
 * jsonrange.c
 *	  Ranges in a jsonpath, as conditions on indexed casts of its fields.
 *
 * A signature has no order, but (meta ->> 'year')::numeric does.  If the index
 * has that, then '$.year > 2020' implies that it is over 2020, or else NULL:
 * lax mode also looks into a document that is an array.  No row in the index
 * has an array as its year, since the cast would have refused it.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "filter/jsonpath.h"
#include "filter/tree.h"
#include "pushdown/jsonrange.h"
#include "pushdown/operand.h"

typedef struct Match
{
	IndexOptInfo *index;
	Node *document;
	Jsonb *variables;
} Match;

static Expr *implied_clause(const Match *match, JsonPathItem *item, int depth);

static bool
has_value(const Node *node)
{
	return IsA(node, Const) && !((const Const *) node)->constisnull;
}

static bool
is_cast_of_field(Expr *expr, Node *document, const char *key)
{
	List *args;

	if (!IsA(expr, CoerceViaIO) || exprType((Node *) expr) != NUMERICOID ||
		hnswf_called_function((Node *) ((CoerceViaIO *) expr)->arg, &args) !=
			F_JSONB_OBJECT_FIELD_TEXT)
		return false;
	return equal(linitial(args), document) && has_value(lsecond(args)) &&
		   strcmp(TextDatumGetCString(lsecond_node(Const, args)->constvalue),
				  key) == 0;
}

/* The index's expression for an item of the form $.key, or NULL. */
static Expr *
indexed_field(const Match *match, JsonPathItem *item)
{
	JsonPathItem key;
	ListCell *cell;

	if (item->type != jpiRoot || !jspGetNext(item, &key) ||
		key.type != jpiKey || jspHasNext(&key))
		return NULL;
	foreach(cell, match->index->indexprs)
		if (is_cast_of_field(lfirst(cell), match->document,
							 jspGetString(&key, NULL)))
			return lfirst(cell);
	return NULL;
}

static Expr *
implied_range(const Match *match, JsonPathItem *item, StrategyNumber strategy)
{
	Oid family =
		lookup_type_cache(NUMERICOID, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	JsonPathItem left;
	JsonPathItem right;
	JsonbValue value;
	Expr *field;
	Const *bound;
	Expr *range;

	jspGetLeftArg(item, &left);
	jspGetRightArg(item, &right);
	field = indexed_field(match, &left);
	if (field == NULL ||
		!hnswf_jsonpath_scalar(&right, match->variables, &value) ||
		value.type != jbvNumeric)
		return NULL;

	bound = makeConst(NUMERICOID, -1, InvalidOid, -1,
					  NumericGetDatum(value.val.numeric), false, false);
	range = make_opclause(
		get_opfamily_member(family, NUMERICOID, NUMERICOID, strategy), BOOLOID,
		false, field, copyObject((Expr *) bound), InvalidOid, InvalidOid);
	return make_orclause(
		list_make2(range, hnswf_make_null_test(field, IS_NULL)));
}

/* An AND can do without one of its arms, but an OR needs both. */
static Expr *
implied_arms(const Match *match, JsonPathItem *item, int depth)
{
	JsonPathItem arm;
	Expr *left;
	Expr *right;

	jspGetLeftArg(item, &arm);
	left = implied_clause(match, &arm, depth + 1);
	jspGetRightArg(item, &arm);
	right = implied_clause(match, &arm, depth + 1);
	if (left != NULL && right != NULL)
		return makeBoolExpr(item->type == jpiAnd ? AND_EXPR : OR_EXPR,
							list_make2(left, right), -1);
	if (item->type == jpiOr)
		return NULL;
	return left != NULL ? left : right;
}

static Expr *
implied_clause(const Match *match, JsonPathItem *item, int depth)
{
	if (jspHasNext(item) || depth == HNSWF_MAX_DEPTH)
		return NULL;
	switch (item->type)
	{
		case jpiAnd:
		case jpiOr:
			return implied_arms(match, item, depth);
		case jpiLess:
			return implied_range(match, item, BTLessStrategyNumber);
		case jpiLessOrEqual:
			return implied_range(match, item, BTLessEqualStrategyNumber);
		case jpiGreaterOrEqual:
			return implied_range(match, item, BTGreaterEqualStrategyNumber);
		case jpiGreater:
			return implied_range(match, item, BTGreaterStrategyNumber);
		default:
			return NULL;
	}
}

Expr *
hnswf_jsonpath_ranges(IndexOptInfo *index, Expr *clause)
{
	List *args;
	Oid function = hnswf_called_function((Node *) clause, &args);
	Match match = {index};
	JsonPathItem item;

	if ((function != F_JSONB_PATH_MATCH &&
		 function != F_JSONB_PATH_MATCH_OPR) ||
		!has_value(lsecond(args)))
		return NULL;
	match.document = linitial(args);
	if (list_length(args) > 2 && has_value(lthird(args)))
		match.variables = DatumGetJsonbP(lthird_node(Const, args)->constvalue);
	jspInit(&item, DatumGetJsonPathP(lsecond_node(Const, args)->constvalue));
	return implied_clause(&match, &item, 0);
}
