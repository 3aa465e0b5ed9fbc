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
