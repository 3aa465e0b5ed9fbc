/*
 * scankeys.c
 *	  What the search node does to its Index Scan's keys.
 *
 * In "shared OR tenant = f()", the query calls f() only for a row that is not
 * shared, but the index needs the value before any row.  So we compute such a
 * key in a subtransaction.  If that fails the key passes every row, and the
 * Filter raises the error if a row ever gets that far.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "executor/nodeIndexscan.h"
#include "executor/nodeSubplan.h"
#include "nodes/nodeFuncs.h"
#include "utils/resowner.h"

#include "base/compat.h"
#include "filter/filter.h"
#include "planner/scankeys.h"

HnswfFallibleKeys
hnswf_flag_scan_keys(IndexScanState *scan, List *flags)
{
	HnswfFallibleKeys fallible = {0};
	IndexRuntimeKeyInfo *keys = scan->iss_RuntimeKeys;
	int count = scan->iss_NumRuntimeKeys;
	ListCell *cell;

	Assert(list_length(flags) == scan->iss_NumScanKeys);
	foreach(cell, flags)
		scan->iss_ScanKeys[foreach_current_index(cell)].sk_flags |=
			lfirst_int(cell);

	/* Move the fallible keys to the end of the array, and cut them off. */
	for (int i = count - 1; i >= 0; i--)
	{
		IndexRuntimeKeyInfo key = keys[i];

		if (!(key.scan_key->sk_flags & HNSWF_SK_MAY_FAIL))
			continue;
		memmove(&keys[i], &keys[i + 1], (count - i - 1) * sizeof(key));
		keys[count - 1] = key;
		key.scan_key->sk_flags |= SK_ISNULL;
		fallible.count++;
	}
	if (fallible.count > 0)
	{
		scan->iss_NumRuntimeKeys -= fallible.count;
		fallible.keys = keys + scan->iss_NumRuntimeKeys;
		fallible.econtext = CreateExprContext(scan->ss.ps.state);
	}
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

/* Leaves the key as it was if there is an error, other than a cancellation. */
static void
try_key(IndexRuntimeKeyInfo *key, ExprContext *econtext)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		ExecIndexEvalRuntimeKeys(econtext, key, 1);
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

void
hnswf_compute_fallible_keys(HnswfFallibleKeys *fallible)
{
	if (fallible->count > 0)
		ResetExprContext(fallible->econtext);

	for (int i = 0; i < fallible->count; i++)
	{
		IndexRuntimeKeyInfo *key = &fallible->keys[i];
		Node *expression = (Node *) key->key_expr->expr;

		/* A plan that began in the subtransaction would outlive its pins. */
		key->scan_key->sk_flags |= SK_ISNULL;
		run_subqueries(expression, fallible->econtext);
		if (hnswf_can_begin_subtransaction() &&
			!has_pending_subquery(expression, fallible->econtext))
			try_key(key, fallible->econtext);
	}
}
