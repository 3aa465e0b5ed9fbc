/*
 * condition.c
 *	  The type hnswf_condition, which takes a derived condition to the scan.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "filter/condition.h"

PG_FUNCTION_INFO_V1(hnswf_condition_in);
PG_FUNCTION_INFO_V1(hnswf_condition_out);
PG_FUNCTION_INFO_V1(hnswf_bind);
PG_FUNCTION_INFO_V1(hnswf_always_true);

static const char *const operator_names[] = {
	[HNSWF_OP_LESS] = "<",			[HNSWF_OP_LESS_EQUAL] = "<=",
	[HNSWF_OP_EQUAL] = "=",			[HNSWF_OP_GREATER_EQUAL] = ">=",
	[HNSWF_OP_GREATER] = ">",		[HNSWF_OP_NOT_EQUAL] = "<>",
	[HNSWF_OP_OVERLAPS] = "&&",		[HNSWF_OP_CONTAINS] = "@>",
	[HNSWF_OP_CONTAINED] = "<@",	[HNSWF_OP_EXISTS] = "?",
	[HNSWF_OP_EXISTS_ANY] = "?|",	[HNSWF_OP_EXISTS_ALL] = "?&",
	[HNSWF_OP_PATH_EXISTS] = "@?",	[HNSWF_OP_MATCHES] = "@@",
	[HNSWF_OP_IS_NULL] = "IS NULL", [HNSWF_OP_IS_NOT_NULL] = "IS NOT NULL",
	[HNSWF_OP_HAS_ELEMENT] = "HAS", [HNSWF_OP_TEXT_EQUAL] = "=",
};

static const char *const comparand_forms[] = {
	[HNSWF_ONE] = " %s",
	[HNSWF_ANY] = " ANY (%s)",
	[HNSWF_ALL] = " ALL (%s)",
};

Datum
hnswf_condition_in(PG_FUNCTION_ARGS)
{
	ereport(ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("cannot accept a value of type %s", "hnswf_condition")));
	PG_RETURN_VOID();
}

static void
print_test(StringInfo out, Oid index, const HnswfStep *test)
{
	appendStringInfoString(
		out, TextDatumGetCString(DirectFunctionCall3(
				 pg_get_indexdef_ext, ObjectIdGetDatum(index),
				 Int32GetDatum(test->attno), BoolGetDatum(true))));

	for (int i = 1; i <= test->count; i++)
	{
		bool as_text = i == test->count && test->op == HNSWF_OP_TEXT_EQUAL;

		if (test[i].kind == HNSWF_STEP_SUBSCRIPT)
			appendStringInfoString(out, "[%s]");
		else
			appendStringInfo(out, " %s%s %%s",
							 test[i].kind == HNSWF_STEP_PATH ? "#>" : "->",
							 as_text ? ">" : "");
	}

	appendStringInfo(out, " %s", operator_names[test->op]);
	if (test->op != HNSWF_OP_IS_NULL && test->op != HNSWF_OP_IS_NOT_NULL)
		appendStringInfoString(out, comparand_forms[test->quantifier]);
	if (test->has_variables)
		appendStringInfoString(out, " PASSING %s");
}

/* Returns the step after the last one printed. */
static const HnswfStep *
print_condition(StringInfo out, Oid index, const HnswfStep *step, bool nested)
{
	const HnswfStep *next = step + 1;

	if (step->kind == HNSWF_STEP_BOOLEAN)
	{
		appendStringInfoString(out, "%s");
		return next;
	}
	if (step->kind == HNSWF_STEP_TEST)
	{
		print_test(out, index, step);
		return next + step->count;
	}

	appendStringInfoString(out, nested ? "(" : "");
	for (int i = 0; i < step->count; i++)
	{
		if (i > 0)
			appendStringInfoString(out, step->kind == HNSWF_STEP_AND ? " AND "
																	 : " OR ");
		next = print_condition(out, index, next, true);
	}
	appendStringInfoString(out, nested ? ")" : "");
	return next;
}

/* For EXPLAIN.  As in format(), each %s stands for the next value. */
Datum
hnswf_condition_out(PG_FUNCTION_ARGS)
{
	const HnswfCondition *condition = (HnswfCondition *) PG_GETARG_POINTER(0);
	StringInfoData out;

	initStringInfo(&out);
	print_condition(&out, condition->index, condition->steps, false);
	PG_RETURN_CSTRING(out.data);
}

/* Appends values, so calls nest when there are too many for one. */
Datum
hnswf_bind(PG_FUNCTION_ARGS)
{
	Size added = (PG_NARGS() - 1) * sizeof(NullableDatum);
	Size size;
	char *bound;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	size = VARSIZE(PG_GETARG_POINTER(0));
	bound = palloc(size + added);
	memcpy(bound, PG_GETARG_POINTER(0), size);
	memcpy(bound + size, &fcinfo->args[1], added);
	SET_VARSIZE(bound, size + added);
	PG_RETURN_POINTER(bound);
}

Datum
hnswf_always_true(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(true);
}
