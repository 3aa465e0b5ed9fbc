/*
 * tablescan.c
 *	  Finishing a search by a sequential scan and a sort.
 *
 * The Index Scan lends its slot, its tests and its projection.  A sorted row is
 * the node's scan tuple followed by its TID.  To put NaN first, the distances
 * are negated and sorted in descending order.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/tableam.h"
#include "catalog/index.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "executor/progress.h"
#include "executor/tablescan.h"

Datum
hnswf_compute_distance(IndexScanState *scan, bool *isnull)
{
	return ExecEvalExprSwitchContext(linitial(scan->indexorderbyorig),
									 scan->ss.ps.ps_ExprContext, isnull);
}

static void
create_slots(HnswfSearchState *state)
{
	TupleDesc tuple = state->css.ss.ss_ScanTupleSlot->tts_tupleDescriptor;
	TupleDesc sorted = CreateTemplateTupleDesc(tuple->natts + 1);
	EState *estate = state->css.ss.ps.state;

	for (int i = 1; i <= tuple->natts; i++)
		TupleDescCopyEntry(sorted, (AttrNumber) i, tuple, (AttrNumber) i);
	TupleDescInitEntry(sorted, (AttrNumber) sorted->natts, NULL, INT8OID, -1,
					   0);
	state->sorted.input =
		ExecInitExtraTupleSlot(estate, sorted, &TTSOpsVirtual);
	state->sorted.output =
		ExecInitExtraTupleSlot(estate, sorted, &TTSOpsMinimalTuple);
}

/* The vector is seldom among them, and would make the sort much larger. */
static Bitmapset *
needed_columns(const HnswfSearchState *state)
{
	const CustomScan *plan = (CustomScan *) state->css.ss.ps.plan;
	Bitmapset *columns = NULL;

	pull_varattnos((Node *) list_make3(plan->scan.plan.targetlist,
									   plan->scan.plan.qual,
									   plan->custom_exprs),
				   INDEX_VAR, &columns);
	return columns;
}

static void
begin_sort(HnswfSearchState *state)
{
	TupleDesc columns = state->sorted.input->tts_tupleDescriptor;
	AttrNumber distance = (AttrNumber) (columns->natts - 1);
	Oid order = state->control.nan_first ? get_commutator(Float8LessOperator)
										 : Float8LessOperator;
	Oid collation = InvalidOid;

	state->sorted.sort = tuplesort_begin_heap(
		columns, 1, &distance, &order, &collation, &state->control.nulls_first,
		work_mem, NULL, TUPLESORT_NONE);
}

static Datum
negate_if_needed(const HnswfSearchState *state, Datum distance, bool isnull)
{
	if (isnull || !state->control.nan_first)
		return distance;
	return Float8GetDatum(-DatumGetFloat8(distance));
}

static void
put_row(HnswfSearchState *state, const Bitmapset *needed)
{
	IndexScanState *scan = state->scan;
	TupleTableSlot *row = scan->ss.ss_ScanTupleSlot;
	TupleTableSlot *slot = ExecClearTuple(state->sorted.input);
	int last = slot->tts_tupleDescriptor->natts - 2;
	bool isnull;
	Datum distance = hnswf_compute_distance(scan, &isnull);

	if (!isnull && DatumGetFloat8(distance) > state->control.limit.distance)
		return;
	slot->tts_values[last] = negate_if_needed(state, distance, isnull);
	slot->tts_isnull[last] = isnull;
	slot->tts_values[last + 1] = Int64GetDatum(itemptr_encode(&row->tts_tid));
	slot->tts_isnull[last + 1] = false;

	if (scan->ss.ps.ps_ProjInfo != NULL)
		row = ExecProject(scan->ss.ps.ps_ProjInfo);
	for (int i = 0; i < last; i++)
	{
		slot->tts_values[i] = slot_getattr(row, i + 1, &slot->tts_isnull[i]);
		if (!bms_is_member(i + 1 - FirstLowInvalidHeapAttributeNumber, needed))
			slot->tts_isnull[i] = true;
	}
	tuplesort_puttupleslot(state->sorted.sort, ExecStoreVirtualTuple(slot));
}

void
hnswf_sort_table(HnswfSearchState *state)
{
	IndexScanState *scan = state->scan;
	ExprContext *econtext = scan->ss.ps.ps_ExprContext;
	TupleTableSlot *row = scan->ss.ss_ScanTupleSlot;
	Bitmapset *needed = needed_columns(state);

	/* Starting where another scan is would change the order of ties. */
	TableScanDesc table = table_beginscan_strat(scan->ss.ss_currentRelation,
												scan->ss.ps.state->es_snapshot,
												0, NULL, true, false);

	if (state->sorted.input == NULL)
		create_slots(state);
	begin_sort(state);
	econtext->ecxt_scantuple = row;
	while (table_scan_getnextslot(table, ForwardScanDirection, row))
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(econtext);

		/* In the Index Scan's own order: policies come first. */
		if (ExecQual(scan->indexqualorig, econtext) &&
			ExecQual(state->whole_filter, econtext) &&
			!hnswf_was_returned(&state->progress, &row->tts_tid))
			put_row(state, needed);
	}
	ExecClearTuple(row);
	table_endscan(table);
	tuplesort_performsort(state->sorted.sort);
}

TupleTableSlot *
hnswf_next_sorted(HnswfSearchState *state)
{
	TupleTableSlot *slot = ExecClearTuple(state->css.ss.ss_ScanTupleSlot);
	TupleTableSlot *row = state->sorted.output;
	int last = slot->tts_tupleDescriptor->natts - 1;

	if (!tuplesort_gettupleslot(state->sorted.sort, true, false, row, NULL))
		return NULL;
	slot_getallattrs(row);
	memcpy(slot->tts_values, row->tts_values, last * sizeof(Datum));
	memcpy(slot->tts_isnull, row->tts_isnull, (last + 1) * sizeof(bool));
	slot->tts_values[last] =
		negate_if_needed(state, row->tts_values[last], row->tts_isnull[last]);
	itemptr_decode(&slot->tts_tid, DatumGetInt64(row->tts_values[last + 1]));
	slot->tts_tableOid = RelationGetRelid(state->css.ss.ss_currentRelation);
	return ExecStoreVirtualTuple(slot);
}

void
hnswf_end_sorted(HnswfSearchState *state)
{
	if (state->sorted.sort == NULL)
		return;
	ExecClearTuple(state->sorted.output);
	tuplesort_end(state->sorted.sort);
	state->sorted.sort = NULL;
}
