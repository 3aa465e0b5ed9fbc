/*
 * ties.c
 *	  The node that sorts rows at equal distance.
 *
 * Incremental Sort works in batches whose size depends on the LIMIT.  A late
 * find would move to the front of one batch or of another, and OFFSET pages
 * would repeat and skip rows.  This node sorts only runs of equal distance, so
 * its output is the same for every LIMIT.  The sort of a run keeps only the
 * rows that the Limit wants; to make it stable, each row is followed by its
 * number.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/tuplesort.h"

#include "executor/rowcutoff.h"
#include "executor/searchnode.h"
#include "executor/sortslots.h"
#include "executor/ties.h"

typedef struct TiesState
{
	CustomScanState css;
	Sort keys; /* a bare plan node; the last key is the row's number */
	HnswfTiedRun run;
	TupleTableSlot *ahead; /* the input's current row, not yet consumed */
	bool started;
	Tuplesortstate *sort;	/* of the run being returned, or NULL */
	HnswfRowCutoff *cutoff; /* NULL until a sort is bounded */
	TupleTableSlot *numbered;
	TupleTableSlot *sorted;
} TiesState;

static PlanState *
input_of(const TiesState *state)
{
	return linitial(state->css.custom_ps);
}

/* A copy of the array with room for one more element. */
#define EXTENDED(array, n)                                                     \
	memcpy(palloc0(((n) + 1) * sizeof(*(array))), array, (n) * sizeof(*(array)))

static void
prepare_keys(TiesState *state, const Sort *planned, int first)
{
	SortSupport comparator = &state->run.comparator;
	Sort *keys = &state->keys;
	int n = planned->numCols;

	keys->numCols = n + 1;
	keys->sortColIdx = EXTENDED(planned->sortColIdx, n);
	keys->sortOperators = EXTENDED(planned->sortOperators, n);
	keys->collations = EXTENDED(planned->collations, n);
	keys->nullsFirst = EXTENDED(planned->nullsFirst, n);
	keys->sortColIdx[n] =
		(AttrNumber) state->sorted->tts_tupleDescriptor->natts;
	keys->sortOperators[n] = Int8LessOperator;

	state->run.column = keys->sortColIdx[first];
	comparator->ssup_cxt = CurrentMemoryContext;
	comparator->ssup_nulls_first = keys->nullsFirst[first];
	PrepareSortSupportFromOrderingOp(keys->sortOperators[first], comparator);
}

/* Follows the inputs that give a node its order, as approximation.c does. */
static void
find_searches(TiesState *state, PlanState *node, bool under_join)
{
	PlanState **inputs = &outerPlanState(node);
	int n = 0;

	check_stack_depth();
	if (IsA(node, ResultState) || IsA(node, NestLoopState))
		n = inputs[0] != NULL;
	else if (IsA(node, AppendState))
	{
		inputs = ((AppendState *) node)->appendplans;
		n = ((AppendState *) node)->as_nplans;
	}
	else if (IsA(node, MergeAppendState))
	{
		inputs = ((MergeAppendState *) node)->mergeplans;
		n = ((MergeAppendState *) node)->ms_nplans;
	}
	else
		hnswf_share_run(node, &state->run,
						TupleDescAttr(state->run.first->tts_tupleDescriptor,
									  state->run.column - 1)
							->atttypid,
						under_join);

	for (int i = 0; i < n; i++)
		find_searches(state, inputs[i], under_join || IsA(node, NestLoopState));
}

static void
begin_ties(CustomScanState *node, EState *estate, int eflags)
{
	TiesState *state = (TiesState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	PlanState *input =
		ExecInitNode(linitial(plan->custom_plans), estate, eflags);

	node->custom_ps = list_make1(input);
	state->run.first = ExecInitExtraTupleSlot(estate, ExecGetResultType(input),
											  &TTSOpsMinimalTuple);
	state->run.wanted = -1;
	hnswf_create_sort_slots(estate, ExecGetResultType(input), &state->numbered,
							&state->sorted);
	prepare_keys(state, linitial(plan->custom_private),
				 intVal(lsecond(plan->custom_private)));
	find_searches(state, input, false);
}

static bool
next_row_ties(TiesState *state)
{
	bool isnull;
	Datum score;

	state->ahead = ExecProcNode(input_of(state));
	if (TupIsNull(state->ahead) || state->run.any_order)
		return false;
	score = slot_getattr(state->ahead, state->run.column, &isnull);
	return hnswf_run_admits(&state->run, score, isnull);
}

static void
put_row(TiesState *state, TupleTableSlot *row, int64 number)
{
	TupleTableSlot *slot = ExecClearTuple(state->numbered);
	int last = slot->tts_tupleDescriptor->natts - 1;

	hnswf_copy_columns(slot, row, last);
	slot->tts_values[last] = Int64GetDatum(number);
	slot->tts_isnull[last] = false;
	tuplesort_puttupleslot(state->sort, ExecStoreVirtualTuple(slot));
}

static void
bound_sort(TiesState *state, int64 bound)
{
	CustomScan *plan = (CustomScan *) state->css.ss.ps.plan;

	tuplesort_set_bound(state->sort, bound);
	if (state->cutoff == NULL)
		state->cutoff = hnswf_cutoff_create(state->css.ss.ps.state,
											ExecGetResultType(input_of(state)),
											linitial(plan->custom_private));
	hnswf_cutoff_reset(state->cutoff, bound);
}

/* Sorts the first row, the one ahead, and all that tie with them. */
static void
sort_run(TiesState *state)
{
	HnswfTiedRun *run = &state->run;
	Sort *keys = &state->keys;
	bool is_bounded = run->wanted >= run->taken;

	state->sort = tuplesort_begin_heap(
		state->sorted->tts_tupleDescriptor, keys->numCols, keys->sortColIdx,
		keys->sortOperators, keys->collations, keys->nullsFirst, work_mem, NULL,
		TUPLESORT_ALLOWBOUNDED);
	if (is_bounded)
		bound_sort(state, run->wanted - run->taken + 1);

	put_row(state, run->first, run->taken);
	do
	{
		run->taken++;
		if (!is_bounded || hnswf_cutoff_admits(state->cutoff, state->ahead))
			put_row(state, state->ahead, run->taken);
	} while (next_row_ties(state));
	tuplesort_performsort(state->sort);
}

static void
end_run(TiesState *state)
{
	ExecClearTuple(state->run.first);
	ExecClearTuple(state->sorted);
	if (state->sort)
		tuplesort_end(state->sort);
	state->sort = NULL;
}

static bool
next_of_run(TiesState *state)
{
	return state->sort && tuplesort_gettupleslot(state->sort, true, false,
												 state->sorted, NULL);
}

static TupleTableSlot *
next_row(TiesState *state)
{
	if (next_of_run(state))
		return state->sorted;
	end_run(state);

	if (!state->started)
		state->ahead = ExecProcNode(input_of(state));
	state->started = true;
	if (TupIsNull(state->ahead))
		return NULL;

	ExecCopySlot(state->run.first, state->ahead);
	state->run.taken++;
	if (!next_row_ties(state))
		return state->run.first;
	sort_run(state);
	return next_of_run(state) ? state->sorted : NULL;
}

static TupleTableSlot *
exec_ties(CustomScanState *node)
{
	TiesState *state = (TiesState *) node;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	TupleTableSlot *row = next_row(state);

	if (row == NULL)
		return NULL;

	hnswf_copy_columns(slot, row, slot->tts_tupleDescriptor->natts);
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
	state->run.taken = 0;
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
