/*
 * scankeys.c
 *	  What the search node does to its Index Scan's keys.
 *
 * In "shared OR tenant = f()", the query calls f() only for a row that is not
 * shared, but the index needs the value before any row.  So we compute such a
 * value in a subtransaction.  If that fails its test passes every row, and the
 * Filter raises the error if a row ever gets that far.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "executor/nodeSubplan.h"
#include "nodes/nodeFuncs.h"
#include "utils/resowner.h"

#include "base/compat.h"
#include "executor/scankeys.h"
#include "filter/condition.h"
#include "filter/filter.h"

typedef struct FallibleKey
{
	ScanKey key;
	const HnswfCondition *condition;
	List *values; /* of ExprStates */
} FallibleKey;

static FallibleKey *
take_key(IndexScanState *scan, const IndexRuntimeKeyInfo *runtime)
{
	FallibleKey *key = palloc(sizeof(FallibleKey));
	List *values = NIL;

	key->key = runtime->scan_key;
	key->condition = hnswf_unbind(runtime->key_expr->expr, &values);
	key->values = ExecInitExprList(values, &scan->ss.ps);
	return key;
}

HnswfFallibleKeys
hnswf_flag_scan_keys(IndexScanState *scan, List *flags)
{
	HnswfFallibleKeys fallible = {0};
	int kept = 0;
	ListCell *cell;

	Assert(list_length(flags) == scan->iss_NumScanKeys);
	foreach(cell, flags)
		scan->iss_ScanKeys[foreach_current_index(cell)].sk_flags |=
			lfirst_int(cell);

	for (int i = 0; i < scan->iss_NumRuntimeKeys; i++)
	{
		IndexRuntimeKeyInfo key = scan->iss_RuntimeKeys[i];

		if (key.scan_key->sk_flags & HNSWF_SK_MAY_FAIL)
			fallible.keys = lappend(fallible.keys, take_key(scan, &key));
		else
			scan->iss_RuntimeKeys[kept++] = key;
	}
	scan->iss_NumRuntimeKeys = kept;
	if (fallible.keys != NIL)
		fallible.econtext = CreateExprContext(scan->ss.ps.state);
	return fallible;
}

/* The InitPlan that reading this node would run, or NULL. */
static SubPlanState *
pending_subquery(Node *node, ExprContext *econtext)
{
	const Param *param = (Param *) node;

	if (!IsA(node, Param) || param->paramkind != PARAM_EXEC)
		return NULL;
	return econtext->ecxt_param_exec_vals[param->paramid].execPlan;
}

static bool
has_pending_subquery(Node *node, void *econtext)
{
	return node != NULL &&
		   (pending_subquery(node, econtext) != NULL ||
			expression_tree_walker(node, has_pending_subquery, econtext));
}

/* Runs the InitPlans that the expression is sure to read. */
static bool
run_subqueries(Node *node, void *econtext)
{
	if (node == NULL || IsA(node, CaseExpr) || IsA(node, CoalesceExpr) ||
		IsA(node, BoolExpr))
		return false;
	if (pending_subquery(node, econtext) != NULL)
		ExecSetParamPlan(pending_subquery(node, econtext), econtext);
	return expression_tree_walker(node, run_subqueries, econtext);
}

static void
evaluate(ExprState *expression, ExprContext *econtext, HnswfValue *value)
{
	value->datum =
		ExecEvalExprSwitchContext(expression, econtext, &value->isnull);
	value->unknown = false;
}

/* Leaves the value unknown if there is an error, other than a cancellation. */
static void
try_to_evaluate(ExprState *expression, ExprContext *econtext, HnswfValue *value)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		evaluate(expression, econtext, value);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		CurrentResourceOwner = owner;
		if (error->sqlerrcode == ERRCODE_QUERY_CANCELED)
			ReThrowError(error);
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;
}

static void
compute_value(ExprState *expression, ExprContext *econtext, HnswfValue *value)
{
	Node *node = (Node *) expression->expr;

	/* A plan that began in the subtransaction would outlive its pins. */
	run_subqueries(node, econtext);
	*value = (HnswfValue){.unknown = true};
	if (IsA(node, Const) || IsA(node, Param))
		evaluate(expression, econtext, value);
	else if (hnswf_can_begin_subtransaction() &&
			 !has_pending_subquery(node, econtext))
		try_to_evaluate(expression, econtext, value);
}

static void
compute_key(const FallibleKey *key, ExprContext *econtext)
{
	MemoryContext caller =
		MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	HnswfValue *values;
	ListCell *cell;

	key->key->sk_argument = PointerGetDatum(hnswf_extend_condition(
		key->condition, list_length(key->values), &values));
	MemoryContextSwitchTo(caller);
	foreach(cell, key->values)
		compute_value(lfirst(cell), econtext, values++);
}

void
hnswf_compute_fallible_keys(HnswfFallibleKeys *fallible)
{
	ListCell *cell;

	if (fallible->keys != NIL)
		ResetExprContext(fallible->econtext);
	foreach(cell, fallible->keys)
		compute_key(lfirst(cell), fallible->econtext);
}
