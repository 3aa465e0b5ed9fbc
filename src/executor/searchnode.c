/*
 * searchnode.c
 *	  The search node at run time.
 *
 * The Index Scan below does the scanning, rechecking and filtering.  This node
 * tells the access method what the plan knows and scan keys cannot say, and
 * passes each row on with its distance.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "base/compat.h"
#include "executor/explain.h"
#include "executor/limit.h"
#include "executor/mode.h"
#include "executor/searchnode.h"

static CustomScan *
plan_of(const HnswfSearchState *state)
{
	return (CustomScan *) state->css.ss.ps.plan;
}

static void
split_filter(HnswfSearchState *state)
{
	PlanState *scan = &state->scan->ss.ps;
	List *clauses = scan->plan->qual;
	int early = intVal(hnswf_search_field(state, HNSWF_PRIVATE_EARLY_CLAUSES));

	state->whole_filter = scan->qual;
	if (early == list_length(clauses))
		state->early_filter = scan->qual;
	else if (early == 0)
		state->late_filter = scan->qual;
	else
	{
		state->early_filter =
			ExecInitQual(list_truncate(list_copy(clauses), early), scan);
		state->late_filter = ExecInitQual(list_copy_tail(clauses, early), scan);
	}
}

static void
begin_search(CustomScanState *node, EState *estate, int eflags)
{
	HnswfSearchState *state = (HnswfSearchState *) node;
	CustomScan *plan = plan_of(state);
	ListCell *cell;

	foreach(cell, plan->custom_plans)
		node->custom_ps = lappend(node->custom_ps,
								  ExecInitNode(lfirst(cell), estate, eflags));
	state->scan = linitial_node(IndexScanState, node->custom_ps);
	if (list_length(node->custom_ps) > 1)
		state->bitmap = lsecond(node->custom_ps);

	state->limit = ExecInitExpr(list_nth(plan->custom_exprs, HNSWF_EXPR_LIMIT),
								&node->ss.ps);
	for_each_from(cell, plan->custom_exprs, HNSWF_EXPR_THRESHOLDS)
		state->thresholds = lappend(
			state->thresholds, ExecInitExprList(lfirst(cell), &node->ss.ps));

	split_filter(state);
	if (!(eflags & EXEC_FLAG_EXPLAIN_ONLY))
		state->fallible_keys = hnswf_flag_scan_keys(
			state->scan, hnswf_search_field(state, HNSWF_PRIVATE_KEY_FLAGS));
	if (estate->es_instrument)
		state->totals = palloc0(sizeof(HnswfTotals));
}

/* Runs the Index Scan's own tests, in its own order: policies come first. */
static bool
accept_row(void *arg, TupleTableSlot *slot)
{
	HnswfSearchState *state = arg;
	ExprContext *econtext = state->css.ss.ps.ps_ExprContext;

	econtext->ecxt_scantuple = slot;
	if (!ExecQualAndReset(state->scan->indexqualorig, econtext))
		InstrCountFiltered2(state->scan, 1);
	else if (!ExecQualAndReset(state->early_filter, econtext))
		InstrCountFiltered1(state->scan, 1);
	else
		return true;
	return false;
}

static bool
accept_tid(void *arg, const ItemPointerData *tid)
{
	return hnswf_tidset_contains(&((HnswfSearchState *) arg)->tids, tid);
}

static bool
limit_is_null(HnswfSearchState *state)
{
	bool isnull = false;

	if (state->limit)
		ExecEvalExprSwitchContext(state->limit, state->css.ss.ps.ps_ExprContext,
								  &isnull);
	return isnull;
}

static void
apply_thresholds(HnswfSearchState *state, HnswfScanControl *control)
{
	ListCell *cell;

	control->limit = (HnswfDistanceLimit) HNSWF_NO_DISTANCE_LIMIT;
	foreach(cell, state->thresholds)
		hnswf_apply_threshold(lfirst(cell), state->scan->iss_OrderByKeys,
							  state->css.ss.ps.ps_ExprContext, &control->limit);
}

/* The set serves every rescan until a parameter of the bitmap changes. */
static void
load_tids(HnswfSearchState *state)
{
	TIDBitmap *bitmap;

	if (state->tids.rows && state->bitmap->chgParam == NULL)
		return;

	hnswf_tidset_free(&state->tids);
	bitmap = (TIDBitmap *) MultiExecProcNode(state->bitmap);
	hnswf_tidset_fill(&state->tids, bitmap, state->css.ss.ss_currentRelation);
	tbm_free(bitmap);
}

static void
start_search(HnswfSearchState *state)
{
	IndexScanState *scan = state->scan;
	HnswfScanControl *control = &state->control;

	/* The Index Scan would not open this until it is too late to control. */
	if (scan->iss_ScanDesc == NULL)
		scan->iss_ScanDesc = hnswf_begin_index_scan(scan);
	hnswf_compute_fallible_keys(&state->fallible_keys);
	ExecReScan(&scan->ss.ps);
	scan->ss.ps.qual = state->late_filter;

	control->settings = hnswf_current_settings();
	control->approximate =
		hnswf_may_approximate(hnswf_search_mode(state), &control->settings) &&
		!limit_is_null(state);
	control->drop_late = hnswf_search_mode(state) == HNSWF_MODE_OPEN_ENDED;
	apply_thresholds(state, control);
	if (scan->indexqualorig != NULL || state->early_filter != NULL)
		control->accept_row = accept_row;
	control->tid_selectivity = DatumGetFloat8(
		((Const *) hnswf_search_field(state, HNSWF_PRIVATE_TID_SELECTIVITY))
			->constvalue);
	if (state->bitmap)
	{
		load_tids(state);
		control->accept_tid = accept_tid;
	}
	control->arg = state;
	hnswf_scan_set_control(scan->iss_ScanDesc, control);
}

/* Does EvalPlanQual hand the Index Scan its row, in place of the index? */
static bool
is_rechecking(const HnswfSearchState *state)
{
	const EPQState *recheck = state->css.ss.ps.state->es_epq_active;
	Index position = plan_of(state)->scan.scanrelid - 1;

	return recheck != NULL && (recheck->relsubs_slot[position] != NULL ||
							   recheck->relsubs_rowmark[position] != NULL);
}

static void
start_recheck(HnswfSearchState *state)
{
	ExecReScan(&state->scan->ss.ps);
	state->scan->ss.ps.qual = state->whole_filter;
}

static Datum
current_distance(HnswfSearchState *state, bool *isnull)
{
	IndexScanState *scan = state->scan;

	if (is_rechecking(state))
		return ExecEvalExprSwitchContext(linitial(scan->indexorderbyorig),
										 scan->ss.ps.ps_ExprContext, isnull);

	*isnull = scan->iss_ScanDesc->xs_orderbynulls[0];
	return scan->iss_ScanDesc->xs_orderbyvals[0];
}

/* Fills the scan tuple: the Index Scan's next row, and its distance. */
static TupleTableSlot *
next_row(HnswfSearchState *state)
{
	TupleTableSlot *slot = ExecClearTuple(state->css.ss.ss_ScanTupleSlot);
	TupleTableSlot *row = ExecProcNode(&state->scan->ss.ps);
	int last = slot->tts_tupleDescriptor->natts - 1;

	if (TupIsNull(row))
		return NULL;

	slot_getallattrs(row);
	memcpy(slot->tts_values, row->tts_values, last * sizeof(Datum));
	memcpy(slot->tts_isnull, row->tts_isnull, last * sizeof(bool));
	slot->tts_values[last] = current_distance(state, &slot->tts_isnull[last]);

	/* WHERE CURRENT OF looks here. */
	slot->tts_tid = state->scan->ss.ss_ScanTupleSlot->tts_tid;
	slot->tts_tableOid = state->scan->ss.ss_ScanTupleSlot->tts_tableOid;
	return ExecStoreVirtualTuple(slot);
}

/* Not through ExecScan, which would take EvalPlanQual's row for its own. */
static TupleTableSlot *
exec_search(CustomScanState *node)
{
	HnswfSearchState *state = (HnswfSearchState *) node;
	PlanState *self = &node->ss.ps;
	TupleTableSlot *slot;

	if (!state->started)
	{
		if (is_rechecking(state))
			start_recheck(state);
		else
			start_search(state);
		state->started = true;
	}

	while ((slot = next_row(state)) != NULL)
	{
		ResetExprContext(self->ps_ExprContext);
		self->ps_ExprContext->ecxt_scantuple = slot;
		if (ExecQual(self->qual, self->ps_ExprContext))
			return self->ps_ProjInfo ? ExecProject(self->ps_ProjInfo) : slot;
		InstrCountFiltered1(node, 1);
	}
	return NULL;
}

static void
rescan_search(CustomScanState *node)
{
	HnswfSearchState *state = (HnswfSearchState *) node;
	ListCell *cell;

	if (state->totals)
		hnswf_add_current_search(state, state->totals);
	state->started = false;
	foreach(cell, node->custom_ps)
		UpdateChangedParamSet(lfirst(cell), node->ss.ps.chgParam);
}

static void
end_search(CustomScanState *node)
{
	ListCell *cell;

	foreach(cell, node->custom_ps)
		ExecEndNode(lfirst(cell));
}

static const CustomExecMethods exec_methods = {
	.CustomName = HNSWF_SEARCH_NAME,
	.BeginCustomScan = begin_search,
	.ExecCustomScan = exec_search,
	.EndCustomScan = end_search,
	.ReScanCustomScan = rescan_search,
	.ExplainCustomScan = hnswf_explain_search};

static Node *
create_search_state(CustomScan *plan)
{
	HnswfSearchState *state = palloc0(sizeof(HnswfSearchState));

	NodeSetTag(state, T_CustomScanState);
	state->css.methods = &exec_methods;
	return (Node *) state;
}

const CustomScanMethods hnswf_search_methods = {.CustomName = HNSWF_SEARCH_NAME,
												.CreateCustomScanState =
													create_search_state};
