/*
 * heaprow.c
 *	  Reading a candidate's row, and its true distance, from the table.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "am/heapahead.h"
#include "am/heaprow.h"
#include "store/page.h"

struct HnswfHeapReader
{
	IndexScanDesc scan;
	IndexFetchTableData *fetch;
	TupleTableSlot *slot;
	ExprContext *econtext;
	Datum query;
	BlockNumber nblocks;

	/* The vector is one or the other. */
	AttrNumber attno;
	ExprState *expression;
};

HnswfHeapReader *
hnswf_heap_reader_create(IndexScanDesc scan)
{
	HnswfHeapReader *reader = palloc0(sizeof(HnswfHeapReader));

	reader->scan = scan;
	reader->fetch = table_index_fetch_begin(scan->heapRelation);
	reader->slot = table_slot_create(scan->heapRelation, NULL);
	reader->econtext = CreateStandaloneExprContext();
	reader->econtext->ecxt_scantuple = reader->slot;

	/* Starting from the statistics spares most scans a system call. */
	reader->nblocks = Max(scan->heapRelation->rd_rel->relpages, 0);

	reader->attno = scan->indexRelation->rd_index->indkey.values[0];
	return reader;
}

void
hnswf_heap_reader_end(HnswfHeapReader *reader)
{
	FreeExprContext(reader->econtext, true);
	ExecDropSingleTupleTableSlot(reader->slot);
	table_index_fetch_end(reader->fetch);
}

bool
hnswf_tid_is_possible(Relation heap, ItemPointerData tid, BlockNumber *nblocks)
{
	BlockNumber block = ItemPointerGetBlockNumberNoCheck(&tid);

	if (!OffsetNumberIsValid(ItemPointerGetOffsetNumberNoCheck(&tid)))
		return false;

	/* Other kinds of table may number their rows as they like. */
	if (block < *nblocks || heap->rd_tableam != GetHeapamTableAmRoutine())
		return true;
	*nblocks = RelationGetNumberOfBlocks(heap);
	return block < *nblocks;
}

/* The table cannot shrink while we hold a lock on it. */
void
hnswf_check_tid(HnswfHeapReader *reader, ItemPointerData tid)
{
	IndexScanDesc scan = reader->scan;

	if (!hnswf_tid_is_possible(scan->heapRelation, tid, &reader->nblocks))
		hnswf_report_corruption(
			scan->indexRelation,
			psprintf("It has TID (%u,%u), which table \"%s\" cannot have.",
					 ItemPointerGetBlockNumberNoCheck(&tid),
					 ItemPointerGetOffsetNumberNoCheck(&tid),
					 RelationGetRelationName(scan->heapRelation)));
}

Datum
hnswf_heap_reader_set_query(HnswfHeapReader *reader)
{
	/* Not sooner, as it takes privileges that an unordered scan may lack. */
	if (reader->attno == InvalidAttrNumber && reader->expression == NULL)
	{
		MemoryContext caller =
			MemoryContextSwitchTo(GetMemoryChunkContext(reader));

		reader->expression = ExecInitExpr(
			linitial(RelationGetIndexExpressions(reader->scan->indexRelation)),
			NULL);
		MemoryContextSwitchTo(caller);
	}

	reader->query = PointerGetDatum(
		PG_DETOAST_DATUM(reader->scan->orderByData[0].sk_argument));
	return reader->query;
}

/* The TIDs of other kinds of table need not name blocks. */
void
hnswf_heap_reader_expect(HnswfHeapReader *reader, const ItemPointerData *tids,
						 int n)
{
	if (reader->scan->heapRelation->rd_tableam != GetHeapamTableAmRoutine())
		return;
	for (int i = 0; i < n; i++)
		hnswf_check_tid(reader, tids[i]);
	hnswf_read_rows_ahead(reader->scan, tids, n);
}

/* The TID is passed by value because the fetch overwrites it. */
bool
hnswf_row_is_accepted(HnswfHeapReader *reader, ItemPointerData tid,
					  const HnswfScanControl *control)
{
	bool call_again = false;

	/* The control runs users' code, so no buffer lock may be held. */
	Assert(INTERRUPTS_CAN_BE_PROCESSED());
	hnswf_check_tid(reader, tid);
	return table_index_fetch_tuple(reader->fetch, &tid,
								   reader->scan->xs_snapshot, reader->slot,
								   &call_again, NULL) &&
		   (control->accept_row == NULL ||
			control->accept_row(control->arg, reader->slot));
}

bool
hnswf_row_distance(HnswfHeapReader *reader, ItemPointerData tid,
				   const HnswfScanControl *control, double *distance)
{
	ScanKey order = &reader->scan->orderByData[0];
	MemoryContext caller;
	Datum vector;
	bool isnull;

	if (!hnswf_row_is_accepted(reader, tid, control))
		return false;

	caller = MemoryContextSwitchTo(reader->econtext->ecxt_per_tuple_memory);
	vector = reader->expression
				 ? ExecEvalExpr(reader->expression, reader->econtext, &isnull)
				 : slot_getattr(reader->slot, reader->attno, &isnull);
	if (isnull)
		ereport(ERROR, errcode(ERRCODE_INDEX_CORRUPTED),
				errmsg("index \"%s\" has a vector for a row that has none",
					   RelationGetRelationName(reader->scan->indexRelation)),
				errhint("Please REINDEX it."));
	*distance = DatumGetFloat8(FunctionCall2Coll(
		&order->sk_func, order->sk_collation, vector, reader->query));
	MemoryContextSwitchTo(caller);
	ResetExprContext(reader->econtext);
	return true;
}
