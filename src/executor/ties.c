/*
 * ties.c
 *	  The node that sorts rows at equal distance.
 *
 * Incremental Sort works in batches whose size depends on the LIMIT.  A late
 * find would move to the front of one batch or of another, and OFFSET pages
 * would repeat and skip rows.  This node sorts only runs of equal distance, so
 * its output is the same for every LIMIT.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/sortsupport.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "executor/ties.h"

typedef struct TiesState
{
	CustomScanState css;
	Sort *keys;					/* a bare plan node that holds the sort keys */
	AttrNumber distance;		/* its column, or that of a score */
	SortSupportData comparator; /* of that column */
	TupleTableSlot *ahead;		/* the input's current row, not yet consumed */
	bool started;
	TupleTableSlot *row;
	Tuplesortstate *run; /* being returned, or NULL */
} TiesState;

static PlanState *
input_of(const TiesState *state)
{
	return linitial(state->css.custom_ps);
}

static void
prepare_comparator(TiesState *state)
{
	TupleDesc columns = ExecGetResultType(input_of(state));
	Oid type = TupleDescAttr(columns, state->distance - 1)->atttypid;

	state->comparator.ssup_cxt = CurrentMemoryContext;
	PrepareSortSupportFromOrderingOp(
		lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr, &state->comparator);
}

static void
begin_ties(CustomScanState *node, EState *estate, int eflags)
{
	TiesState *state = (TiesState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;

	state->keys = linitial(plan->custom_private);
	state->distance = intVal(lsecond(plan->custom_private));
	node->custom_ps =
		list_make1(ExecInitNode(linitial(plan->custom_plans), estate, eflags));
	state->row = ExecInitExtraTupleSlot(
		estate, ExecGetResultType(input_of(state)), &TTSOpsMinimalTuple);
	prepare_comparator(state);
}

static bool
next_row_ties(TiesState *state)
{
	bool row_null, ahead_null;
	Datum row, ahead;

	state->ahead = ExecProcNode(input_of(state));
	if (TupIsNull(state->ahead))
		return false;

	row = slot_getattr(state->row, state->distance, &row_null);
	ahead = slot_getattr(state->ahead, state->distance, &ahead_null);
	return ApplySortComparator(row, row_null, ahead, ahead_null,
							   &state->comparator) == 0;
}

/* Sorts the current row, the one ahead, and all that tie with them. */
static void
sort_run(TiesState *state)
{
	Sort *keys = state->keys;

	state->run = tuplesort_begin_heap(
		state->row->tts_tupleDescriptor, keys->numCols, keys->sortColIdx,
		keys->sortOperators, keys->collations, keys->nullsFirst, work_mem, NULL,
		TUPLESORT_NONE);
	tuplesort_puttupleslot(state->run, state->row);
	do
		tuplesort_puttupleslot(state->run, state->ahead);
	while (next_row_ties(state));
	tuplesort_performsort(state->run);
}

static void
end_run(TiesState *state)
{
	ExecClearTuple(state->row);
	if (state->run)
		tuplesort_end(state->run);
	state->run = NULL;
}

static bool
next_of_run(TiesState *state)
{
	return state->run &&
		   tuplesort_gettupleslot(state->run, true, false, state->row, NULL);
}

static bool
next_row(TiesState *state)
{
	if (next_of_run(state))
		return true;
	end_run(state);

	if (!state->started)
		state->ahead = ExecProcNode(input_of(state));
	state->started = true;
	if (TupIsNull(state->ahead))
		return false;

	ExecCopySlot(state->row, state->ahead);
	if (!next_row_ties(state))
		return true;
	sort_run(state);
	return next_of_run(state);
}

static TupleTableSlot *
exec_ties(CustomScanState *node)
{
	TiesState *state = (TiesState *) node;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	int columns = slot->tts_tupleDescriptor->natts;

	if (!next_row(state))
		return NULL;

	slot_getallattrs(state->row);
	memcpy(slot->tts_values, state->row->tts_values, columns * sizeof(Datum));
	memcpy(slot->tts_isnull, state->row->tts_isnull, columns * sizeof(bool));
	ExecStoreVirtualTuple(slot);
	if (node->ss.ps.ps_ProjInfo == NULL)
		return slot;

	ResetExprContext(node->ss.ps.ps_ExprContext);
	node->ss.ps.ps_ExprContext->ecxt_scantuple = slot;
	return ExecProject(node->ss.ps.ps_ProjInfo);
}

static void
rescan_ties(CustomScanState *node)
{
	TiesState *state = (TiesState *) node;

	end_run(state);
	state->started = false;
	UpdateChangedParamSet(input_of(state), node->ss.ps.chgParam);
	if (input_of(state)->chgParam == NULL)
		ExecReScan(input_of(state));
}

static void
end_ties(CustomScanState *node)
{
	end_run((TiesState *) node);
	ExecEndNode(input_of((TiesState *) node));
}

static const CustomExecMethods exec_methods = {.CustomName = HNSWF_TIES_NAME,
											   .BeginCustomScan = begin_ties,
											   .ExecCustomScan = exec_ties,
											   .EndCustomScan = end_ties,
											   .ReScanCustomScan = rescan_ties};

static Node *
create_ties_state(CustomScan *plan)
{
	TiesState *state = palloc0(sizeof(TiesState));

	NodeSetTag(state, T_CustomScanState);
	state->css.methods = &exec_methods;
	return (Node *) state;
}

const CustomScanMethods hnswf_ties_methods = {
	.CustomName = HNSWF_TIES_NAME, .CreateCustomScanState = create_ties_state};
