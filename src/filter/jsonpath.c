/*
 * jsonpath.c
 *	  Compiling jsonpath to the terms that a matching document must have.
 *
 * Terms leave arrays out, so lax and strict mode need the same ones.
 */
#include "postgres.h"

#include "filter/clause.h"
#include "filter/jsonpath.h"

typedef struct Scope
{
	const HnswfClause *clause;
	HnswfTerm current; /* where @ stands */
	int depth;
} Scope;

/* What it takes for a path expression to yield an item. */
typedef struct Route
{
	List *filters;
	HnswfTerm path; /* as far as it could be followed */
	bool complete;	/* the items are the values at that path */
} Route;

static HnswfFilter *compile_predicate(Scope scope, JsonPathItem *item);

static Route
follow_path(Scope scope, JsonPathItem item)
{
	Route route = {NIL, HNSWF_ROOT_TERM, false};
	JsonPathItem next;

	if (item.type != jpiRoot && item.type != jpiCurrent)
		return route;
	route.path = item.type == jpiRoot ? scope.clause->path : scope.current;

	for (; jspGetNext(&item, &next); item = next)
	{
		if (next.type == jpiKey)
		{
			int32 length;
			const char *key = jspGetString(&next, &length);

			route.path = hnswf_json_text_term(route.path, key, length);
		}
		else if (next.type == jpiFilter)
		{
			JsonPathItem filter;

			jspGetArg(&next, &filter);
			scope.current = route.path;
			route.filters =
				lappend(route.filters, compile_predicate(scope, &filter));
		}
		else if (next.type != jpiAnyArray && next.type != jpiIndexArray)
			return route;
	}
	route.complete = true;
	return route;
}

static HnswfFilter *
compile_route(Scope scope, Route route, HnswfTerm term)
{
	if (term != HNSWF_ROOT_TERM)
		route.filters = lappend(route.filters,
								hnswf_filter_term(scope.clause->column, term));
	return hnswf_filter_combine(HNSWF_FILTER_AND, route.filters);
}

static HnswfFilter *
compile_exists(Scope scope, const JsonPathItem *item)
{
	Route route = follow_path(scope, *item);

	return compile_route(scope, route, route.path);
}

static HnswfFilter *
compile_has_value(Scope scope, const JsonPathItem *item,
				  const JsonbValue *scalar)
{
	Route route = follow_path(scope, *item);

	return compile_route(scope, route,
						 route.complete
							 ? hnswf_json_scalar_term(route.path, scalar)
							 : route.path);
}

static bool
variable_value(Jsonb *variables, JsonPathItem *item, JsonbValue *value)
{
	int32 length;
	const char *name = jspGetString(item, &length);

	return variables != NULL && JB_ROOT_IS_OBJECT(variables) &&
		   getKeyJsonValueFromContainer(&variables->root, name, length,
										value) &&
		   IsAJsonbScalar(value);
}

bool
hnswf_jsonpath_scalar(JsonPathItem *item, Jsonb *variables, JsonbValue *value)
{
	if (jspHasNext(item))
		return false;
	switch (item->type)
	{
		case jpiNull:
			value->type = jbvNull;
			return true;
		case jpiBool:
			value->type = jbvBool;
			value->val.boolean = jspGetBool(item);
			return true;
		case jpiNumeric:
			value->type = jbvNumeric;
			value->val.numeric = jspGetNumeric(item);
			return true;
		case jpiString:
			value->type = jbvString;
			value->val.string.val = jspGetString(item, &value->val.string.len);
			return true;
		case jpiVariable:
			return variable_value(variables, item, value);
		default:
			return false;
	}
}

static HnswfFilter *
compile_binary(Scope scope, JsonPathItem *item)
{
	Jsonb *variables = scope.clause->variables;
	JsonPathItem left;
	JsonPathItem right;
	JsonbValue value;

	jspGetLeftArg(item, &left);
	jspGetRightArg(item, &right);
	if (item->type == jpiAnd || item->type == jpiOr)
		return hnswf_filter_combine(
			item->type == jpiAnd ? HNSWF_FILTER_AND : HNSWF_FILTER_OR,
			list_make2(compile_predicate(scope, &left),
					   compile_predicate(scope, &right)));
	if (item->type == jpiEqual &&
		hnswf_jsonpath_scalar(&right, variables, &value))
		return compile_has_value(scope, &left, &value);
	if (item->type == jpiEqual &&
		hnswf_jsonpath_scalar(&left, variables, &value))
		return compile_has_value(scope, &right, &value);

	/* No comparison is true of an empty sequence. */
	return hnswf_filter_both(compile_exists(scope, &left),
							 compile_exists(scope, &right));
}

/* Passes the documents for which the item may be true. */
static HnswfFilter *
compile_predicate(Scope scope, JsonPathItem *item)
{
	JsonbValue truth = {.type = jbvBool, .val.boolean = true};
	JsonPathItem argument;

	if (++scope.depth > HNSWF_MAX_DEPTH)
		return hnswf_filter_constant(true);
	if (item->type == jpiRoot)
		return compile_has_value(scope, item, &truth);
	if (jspHasNext(item))
		return hnswf_filter_constant(true);

	switch (item->type)
	{
		case jpiAnd:
		case jpiOr:
		case jpiEqual:
		case jpiNotEqual:
		case jpiLess:
		case jpiLessOrEqual:
		case jpiGreater:
		case jpiGreaterOrEqual:
		case jpiStartsWith:
			return compile_binary(scope, item);
		case jpiExists:
			jspGetArg(item, &argument);
			return compile_exists(scope, &argument);
		default:
			return hnswf_filter_constant(true);
	}
}

HnswfFilter *
hnswf_compile_jsonpath(const HnswfClause *clause, Datum value)
{
	Scope scope = {clause, clause->path, 0};
	JsonPathItem item;

	jspInit(&item, DatumGetJsonPathP(value));
	if (clause->op == HNSWF_OP_PATH_EXISTS)
		return compile_exists(scope, &item);
	return compile_predicate(scope, &item);
}
