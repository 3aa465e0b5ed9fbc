/*
 * limit.c
 *	  Turning a threshold on the distance into a limit for the scan.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "executor/executor.h"
#include "utils/datum.h"
#include "utils/float.h"

#include "executor/limit.h"
#include "executor/searchplan.h"

static bool
is_scan_vector(ExprState *vector, const ScanKeyData *key, ExprContext *econtext)
{
	bool isnull;
	Datum value;

	if (vector == NULL)
		return true;
	value = ExecEvalExprSwitchContext(vector, econtext, &isnull);
	return !isnull && !(key->sk_flags & SK_ISNULL) &&
		   datum_image_eq(value, key->sk_argument, false, -1);
}

/* False if the value is NULL. */
static bool
evaluate(ExprState *state, ExprContext *econtext, double *result)
{
	bool isnull;
	Datum value = ExecEvalExprSwitchContext(state, econtext, &isnull);

	*result = isnull ? 0 : DatumGetFloat8(value);
	return !isnull;
}

/* The greatest distance that passes the clause; NaN if there is none. */
static double
greatest_distance(List *states, const ScanKeyData *key, ExprContext *econtext)
{
	ExprState *subtracted_from = list_nth(states, HNSWF_THRESHOLD_ORIGIN);
	double bound, origin;

	if (!evaluate(list_nth(states, HNSWF_THRESHOLD_BOUND), econtext, &bound))
		return -get_float8_infinity();
	if (!is_scan_vector(list_nth(states, HNSWF_THRESHOLD_VECTOR), key,
						econtext))
		return get_float8_nan();
	if (subtracted_from == NULL)
		return bound;
	if (!evaluate(subtracted_from, econtext, &origin))
		return -get_float8_infinity();

	/* The clause's subtraction and this one both round. */
	return origin - bound + 4 * DBL_EPSILON * (fabs(origin) + fabs(bound));
}

void
hnswf_apply_threshold(List *states, const ScanKeyData *key,
					  ExprContext *econtext, HnswfDistanceLimit *limit)
{
	double distance = greatest_distance(states, key, econtext);

	limit->distance = fmin(limit->distance, distance);
	if (list_nth(states, HNSWF_THRESHOLD_RESTRICTED) == NULL)
		limit->bound = fmin(limit->bound, distance);

	/* NaN is greater than every number, and so is "origin - NaN". */
	limit->keep_nan |= list_nth(states, HNSWF_THRESHOLD_ORIGIN) != NULL;
}
