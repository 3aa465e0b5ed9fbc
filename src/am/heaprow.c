/*
 * heaprow.c
 *	  Reading a candidate's row, and its true distance, from the table.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "am/heaprow.h"

struct HnswfHeapReader
{
	IndexScanDesc scan;
	IndexFetchTableData *fetch;
	TupleTableSlot *slot;
	ExprContext *econtext;

	/* The vector is one or the other. */
	AttrNumber attno;
	ExprState *expression;
};

HnswfHeapReader *
hnswf_heap_reader_create(IndexScanDesc scan)
{
	HnswfHeapReader *reader = palloc0(sizeof(HnswfHeapReader));
	Relation index = scan->indexRelation;

	reader->scan = scan;
	reader->fetch = table_index_fetch_begin(scan->heapRelation);
	reader->slot = table_slot_create(scan->heapRelation, NULL);
	reader->econtext = CreateStandaloneExprContext();
	reader->econtext->ecxt_scantuple = reader->slot;

	reader->attno = index->rd_index->indkey.values[0];
	if (reader->attno == InvalidAttrNumber)
		reader->expression =
			ExecInitExpr(linitial(RelationGetIndexExpressions(index)), NULL);
	return reader;
}

void
hnswf_heap_reader_end(HnswfHeapReader *reader)
{
	FreeExprContext(reader->econtext, true);
	ExecDropSingleTupleTableSlot(reader->slot);
	table_index_fetch_end(reader->fetch);
}

/* The TID is passed by value because the fetch overwrites it. */
bool
hnswf_row_is_visible(HnswfHeapReader *reader, ItemPointerData tid)
{
	bool call_again = false;

	return table_index_fetch_tuple(reader->fetch, &tid,
								   reader->scan->xs_snapshot, reader->slot,
								   &call_again, NULL);
}

bool
hnswf_row_distance(HnswfHeapReader *reader, ItemPointerData tid,
				   const HnswfScanControl *control, double *distance)
{
	ScanKey order = &reader->scan->orderByData[0];
	MemoryContext caller;
	Datum vector;
	bool isnull;

	if (!hnswf_row_is_visible(reader, tid) ||
		(control->accept_row &&
		 !control->accept_row(control->arg, reader->slot)))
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
		&order->sk_func, order->sk_collation, vector, order->sk_argument));
	MemoryContextSwitchTo(caller);
	ResetExprContext(reader->econtext);
	return true;
}
