/*
 * limit.c
 *	  Turning a threshold on a score into a limit for the scan.
 *
 * The score's steps are undone one by one, from the outside in.  Each of them
 * rounds, so each widens the bound a little.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/float.h"
#include "utils/lsyscache.h"

#include "executor/limit.h"

/* Enough for a cast from real to numeric, which keeps six digits. */
#define ROUNDING 1e-5

/* All that is known of a value in a row that passes. */
typedef struct Bound
{
	double value; /* NaN if nothing is */
	bool is_least;
} Bound;

double
hnswf_number_as_double(Datum value, Oid type)
{
	switch (type)
	{
		case FLOAT8OID:
			return DatumGetFloat8(value);
		case FLOAT4OID:
			return DatumGetFloat4(value);
		case INT4OID:
			return DatumGetInt32(value);
		case NUMERICOID:
			return DatumGetFloat8(
				DirectFunctionCall1(numeric_float8_no_overflow, value));
		default:
			return NAN;
	}
}

List *
hnswf_init_threshold(List *threshold, PlanState *parent)
{
	List *states = NIL;
	ListCell *cell;

	foreach(cell, threshold)
	{
		if (foreach_current_index(cell) < HNSWF_THRESHOLD_STEPS)
			states = lappend(states, ExecInitExpr(lfirst(cell), parent));
		else
			states = lappend(states, ExecInitExprList(lfirst(cell), parent));
	}
	return states;
}

static bool
is_scan_vector(ExprState *vector, const ScanKeyData *key, ExprContext *econtext)
{
	bool isnull;
	Datum value;

	if (vector == NULL)
		return true;
	value = ExecEvalExpr(vector, econtext, &isnull);
	return !isnull && !(key->sk_flags & SK_ISNULL) &&
		   datum_image_eq(value, key->sk_argument, false, -1);
}

/* False if the value is NULL. */
static bool
evaluate(ExprState *state, ExprContext *econtext, double *result)
{
	bool isnull;
	Datum value = ExecEvalExpr(state, econtext, &isnull);

	if (!isnull)
		*result = hnswf_number_as_double(
			value, getBaseType(exprType((Node *) state->expr)));
	return !isnull;
}

static double
widened(Bound bound, double slack)
{
	return bound.is_least ? bound.value - slack : bound.value + slack;
}

/* From a bound on the step's result, one on its argument. */
static Bound
undo_step(HnswfScoreStep step, double operand, Bound bound)
{
	bool is_least = bound.is_least;
	double value = widened(bound, ROUNDING * fabs(bound.value) + FLT_MIN);

	switch (step)
	{
		case HNSWF_SCORE_ADD:
			return (Bound){value - operand, is_least};
		case HNSWF_SCORE_SUBTRACT:
			return (Bound){value + operand, is_least};
		case HNSWF_SCORE_SUBTRACT_FROM:
			return (Bound){operand - value, !is_least};
		case HNSWF_SCORE_MULTIPLY:
			return (Bound){operand != 0 ? value / operand : NAN,
						   is_least != (operand < 0)};
		case HNSWF_SCORE_DIVIDE:
			return (Bound){operand != 0 ? value * operand : NAN,
						   is_least != (operand < 0)};
		case HNSWF_SCORE_DIVIDE_INTO:
			return (Bound){value > 0 ? operand / value : NAN, !is_least};
		case HNSWF_SCORE_NEGATE:
			return (Bound){-value, !is_least};
		case HNSWF_SCORE_ROUND:
			return (Bound){widened((Bound){value, is_least}, pow(10, -operand)),
						   is_least};
		default:
			return (Bound){value, is_least};
	}
}

/* The greatest distance that passes the clause; NaN if there is none. */
static double
greatest_distance(List *states, const ScanKeyData *key, ExprContext *econtext)
{
	Bound bound = {0, list_nth(states, HNSWF_THRESHOLD_IS_LEAST) != NULL};
	ListCell *cell;

	if (!evaluate(list_nth(states, HNSWF_THRESHOLD_BOUND), econtext,
				  &bound.value))
		return -get_float8_infinity();
	if (!is_scan_vector(list_nth(states, HNSWF_THRESHOLD_VECTOR), key,
						econtext))
		return get_float8_nan();

	for_each_from(cell, states, HNSWF_THRESHOLD_STEPS)
	{
		ExprState *step = linitial(lfirst(cell));
		ExprState *argument = lsecond(lfirst(cell));
		double operand = 0;

		if (argument != NULL && !evaluate(argument, econtext, &operand))
			return -get_float8_infinity();
		if (!isfinite(operand))
			return get_float8_nan();
		bound =
			undo_step(hnswf_score_step((Const *) step->expr), operand, bound);

		/* Undoing it has rounded too. */
		bound.value = widened(bound, 4 * DBL_EPSILON *
										 (fabs(bound.value) + fabs(operand)));
	}
	return bound.is_least ? get_float8_nan() : bound.value;
}

void
hnswf_apply_threshold(List *states, const ScanKeyData *key,
					  ExprContext *econtext, HnswfDistanceLimit *limit)
{
	MemoryContext caller =
		MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	double distance = greatest_distance(states, key, econtext);

	MemoryContextSwitchTo(caller);
	limit->distance = fmin(limit->distance, distance);
	if (list_nth(states, HNSWF_THRESHOLD_RESTRICTED) == NULL)
		limit->bound = fmin(limit->bound, distance);

	/* The score of NaN is NaN, which is greater than every number. */
	limit->keep_nan |= list_nth(states, HNSWF_THRESHOLD_IS_LEAST) != NULL;
}
