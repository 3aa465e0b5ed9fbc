/*
 * scankeys.c
 *	  What the search node does to its Index Scan's keys.
 *
 * In "shared OR tenant = f()", the query calls f() only for a row that is not
 * shared, but the index needs the value before any row.  So we compute such a
 * value in a subtransaction.  If that fails its test passes every row, and the
 * Filter raises the error if a row ever gets that far.
 *
 * A subquery cannot be tried in that way.  Its test passes every row until the
 * Filter has run it, and then the node computes the keys again.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "executor/nodeSubplan.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/resowner.h"

#include "base/compat.h"
#include "executor/keylist.h"
#include "executor/scankeys.h"
#include "filter/condition.h"
#include "filter/filter.h"

typedef struct TakenKey
{
	ScanKey key;
	const HnswfCondition *condition;
	List *values;		/* of ExprStates */
	HnswfKeyList *list; /* replaces the last of them, if set */
} TakenKey;

static TakenKey *
take_key(IndexScanState *scan, const IndexRuntimeKeyInfo *runtime,
		 HnswfKeyList *list)
{
	TakenKey *key = palloc(sizeof(TakenKey));
	List *values = NIL;

	key->key = runtime->scan_key;
	key->list = list;
	key->condition = hnswf_unbind(runtime->key_expr->expr, &values);
	key->values = ExecInitExprList(values, &scan->ss.ps);
	return key;
}

HnswfTakenKeys
hnswf_flag_scan_keys(IndexScanState *scan, List *flags, List *key_lists)
{
	HnswfTakenKeys taken = {scan};
	int kept = 0;
	int joins = 0;
	ListCell *cell;

	Assert(list_length(flags) == scan->iss_NumScanKeys);
	foreach(cell, flags)
		scan->iss_ScanKeys[foreach_current_index(cell)].sk_flags |=
			lfirst_int(cell);

	for (int i = 0; i < scan->iss_NumRuntimeKeys; i++)
	{
		IndexRuntimeKeyInfo key = scan->iss_RuntimeKeys[i];

		if (key.scan_key->sk_flags & HNSWF_SK_JOIN)
			taken.keys = lappend(
				taken.keys, take_key(scan, &key, list_nth(key_lists, joins++)));
		else if (key.scan_key->sk_flags & HNSWF_SK_MAY_FAIL)
			taken.keys = lappend(taken.keys, take_key(scan, &key, NULL));
		else
			scan->iss_RuntimeKeys[kept++] = key;
	}
	scan->iss_NumRuntimeKeys = kept;
	if (taken.keys != NIL)
		taken.econtext = CreateExprContext(scan->ss.ps.state);
	return taken;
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
await_subqueries(Node *node, HnswfTakenKeys *taken)
{
	if (node == NULL)
		return false;
	if (pending_subquery(node, taken->econtext) != NULL)
		taken->awaited = lappend(taken->awaited, node);
	return expression_tree_walker(node, await_subqueries, taken);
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
compute_value(HnswfTakenKeys *taken, ExprState *expression, HnswfValue *value)
{
	Node *node = (Node *) expression->expr;
	int awaited = list_length(taken->awaited);

	/* A plan that began in the subtransaction would outlive its pins. */
	run_subqueries(node, taken->econtext);
	await_subqueries(node, taken);
	*value = (HnswfValue){.unknown = true};
	if (IsA(node, Const) || IsA(node, Param))
		evaluate(expression, taken->econtext, value);
	else if (hnswf_can_begin_subtransaction() &&
			 list_length(taken->awaited) == awaited)
		try_to_evaluate(expression, taken->econtext, value);
}

static void
compute_key(HnswfTakenKeys *taken, const TakenKey *key)
{
	MemoryContext caller =
		MemoryContextSwitchTo(taken->econtext->ecxt_per_tuple_memory);
	HnswfValue *values;
	ListCell *cell;

	key->key->sk_argument = PointerGetDatum(hnswf_extend_condition(
		key->condition, list_length(key->values), &values));
	MemoryContextSwitchTo(caller);
	foreach(cell, key->values)
		compute_value(taken, lfirst(cell), values++);
	if (key->list != NULL)
		values[-1] = key->list->keys;
}

void
hnswf_compute_taken_keys(HnswfTakenKeys *taken)
{
	ListCell *cell;

	list_free(taken->awaited);
	taken->awaited = NIL;
	if (taken->keys != NIL)
		ResetExprContext(taken->econtext);
	foreach(cell, taken->keys)
		compute_key(taken, lfirst(cell));
}

int
hnswf_copied_subplan(const SubPlan *initplan)
{
	Size length = strlen(HNSWF_COPY_PREFIX);

	if (initplan->plan_name == NULL ||
		strncmp(initplan->plan_name, HNSWF_COPY_PREFIX, length) != 0)
		return 0;
	return pg_strtoint32(initplan->plan_name + length);
}

/* The subquery that the InitPlan copies, if that has run; else NULL. */
static SubPlanState *
hashed_original(const HnswfTakenKeys *taken, const SubPlanState *copy)
{
	int id = hnswf_copied_subplan(copy->subplan);
	ListCell *cell;

	foreach(cell, taken->scan->ss.ps.subPlan)
	{
		SubPlanState *original = lfirst(cell);

		if (original->subplan->plan_id == id && original->hashtable != NULL &&
			original->planstate->chgParam == NULL)
			return original;
	}
	return NULL;
}

/* The subquery's distinct values, as an array in the given context. */
static Datum
hashed_values(SubPlanState *subplan, MemoryContext context)
{
	TupleHashTable table = subplan->hashtable;
	Oid type = subplan->subplan->firstColType;
	ArrayBuildState *array = initArrayResult(type, context, true);
	TupleHashIterator iterator;
	TupleHashEntry entry;

	InitTupleHashIterator(table, &iterator);
	while ((entry = ScanTupleHashTable(table, &iterator)) != NULL)
	{
		bool isnull;
		Datum value =
			slot_getattr(ExecStoreMinimalTuple(hnswf_hash_entry_tuple(entry),
											   table->tableslot, false),
						 1, &isnull);

		accumArrayResult(array, value, isnull, type, context);
	}
	TermTupleHashIterator(&iterator);
	if (subplan->havenullrows)
		accumArrayResult(array, (Datum) 0, true, type, context);
	return makeArrayResult(array, context);
}

/* Sets the InitPlan's result as ExecSetParamPlan() would, without a run. */
static void
set_from_original(SubPlanState *copy, SubPlanState *original,
				  ExprContext *econtext)
{
	ParamExecData *param =
		&econtext->ecxt_param_exec_vals[linitial_int(copy->subplan->setParam)];

	if (DatumGetPointer(copy->curArray) != NULL)
		pfree(DatumGetPointer(copy->curArray));
	copy->curArray = hashed_values(original, econtext->ecxt_per_query_memory);
	*param = (ParamExecData){.value = copy->curArray};
}

bool
hnswf_values_have_arrived(const HnswfTakenKeys *taken)
{
	ListCell *cell;

	foreach(cell, taken->awaited)
	{
		SubPlanState *pending = pending_subquery(lfirst(cell), taken->econtext);

		if (pending == NULL || hashed_original(taken, pending) != NULL)
			return true;
	}
	return false;
}

void
hnswf_fetch_arrived_values(const HnswfTakenKeys *taken)
{
	ListCell *cell;

	foreach(cell, taken->awaited)
	{
		SubPlanState *pending = pending_subquery(lfirst(cell), taken->econtext);
		SubPlanState *original =
			pending ? hashed_original(taken, pending) : NULL;

		if (original != NULL)
			set_from_original(pending, original, taken->econtext);
	}
}
