/*
 * condition.c
 *	  The type hnswf_condition, which takes a derived condition to the scan.
 */
#include "postgres.h"

#include "fmgr.h"

#include "base/compat.h"
#include "filter/condition.h"

PG_FUNCTION_INFO_V1(hnswf_condition_in);
PG_FUNCTION_INFO_V1(hnswf_condition_out);
PG_FUNCTION_INFO_V1(hnswf_bind);
PG_FUNCTION_INFO_V1(hnswf_always_true);

Datum
hnswf_condition_in(PG_FUNCTION_ARGS)
{
	ereport(ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("cannot accept a value of type %s", "hnswf_condition")));
	PG_RETURN_VOID();
}

Datum
hnswf_condition_out(PG_FUNCTION_ARGS)
{
	ereport(ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("cannot display a value of type %s", "hnswf_condition")));
	PG_RETURN_VOID();
}

HnswfCondition *
hnswf_extend_condition(const HnswfCondition *condition, int count,
					   HnswfValue **added)
{
	Size size = VARSIZE(condition);
	char *extended = palloc(size + count * sizeof(HnswfValue));

	memcpy(extended, condition, size);
	SET_VARSIZE(extended, size + count * sizeof(HnswfValue));
	*added = (HnswfValue *) (extended + size);
	return (HnswfCondition *) extended;
}

const HnswfCondition *
hnswf_unbind(Expr *bound, List **values)
{
	for (; IsA(bound, FuncExpr); bound = linitial(((FuncExpr *) bound)->args))
		if (values != NULL)
			*values = list_concat(list_copy_tail(((FuncExpr *) bound)->args, 1),
								  *values);
	return (HnswfCondition *) DatumGetPointer(
		castNode(Const, bound)->constvalue);
}

/* Appends values, so calls nest when there are too many for one. */
Datum
hnswf_bind(PG_FUNCTION_ARGS)
{
	HnswfCondition *bound;
	HnswfValue *values;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	bound = hnswf_extend_condition((HnswfCondition *) PG_GETARG_POINTER(0),
								   PG_NARGS() - 1, &values);
	for (int i = 1; i < PG_NARGS(); i++)
		*values++ = (HnswfValue){PG_GETARG_DATUM(i), PG_ARGISNULL(i)};
	PG_RETURN_POINTER(bound);
}

Datum
hnswf_always_true(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(true);
}
