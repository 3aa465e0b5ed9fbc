/*
 * heapahead.c
 *	  Reading the table's blocks for many candidates at once.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/relscan.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/toast_internals.h"
#include "executor/tuptable.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "am/heapahead.h"
#include "base/batchread.h"
#include "base/compat.h"

/* Of an expression, the first column that it reads; or InvalidAttrNumber. */
static AttrNumber
vector_attribute(Relation index)
{
	List *vars;

	if (index->rd_index->indkey.values[0] != InvalidAttrNumber)
		return index->rd_index->indkey.values[0];
	vars = pull_var_clause(linitial(RelationGetIndexExpressions(index)), 0);
	if (vars == NIL || linitial_node(Var, vars)->varattno < 0)
		return InvalidAttrNumber;
	return linitial_node(Var, vars)->varattno;
}

/* The ids of the visible rows' values in the TOAST table. */
static List *
external_values(IndexScanDesc scan, AttrNumber attno,
				const ItemPointerData *tids, int n)
{
	IndexFetchTableData *fetch = table_index_fetch_begin(scan->heapRelation);
	TupleTableSlot *slot = table_slot_create(scan->heapRelation, NULL);
	List *values = NIL;

	for (int i = 0; i < n; i++)
	{
		ItemPointerData tid = tids[i];
		bool call_again = false;
		struct varatt_external pointer;
		bool isnull;
		Pointer value;

		if (!table_index_fetch_tuple(fetch, &tid, scan->xs_snapshot, slot,
									 &call_again, NULL))
			continue;
		value = DatumGetPointer(slot_getattr(slot, attno, &isnull));
		if (isnull || !VARATT_IS_EXTERNAL_ONDISK(value))
			continue;
		VARATT_EXTERNAL_GET_POINTER(pointer, value);
		values = lappend_oid(values, pointer.va_valueid);
	}
	ExecDropSingleTupleTableSlot(slot);
	table_index_fetch_end(fetch);
	return values;
}

static void
add_chunks(Relation index, const List *values, HnswfReadBatch *batch)
{
	IndexScanDesc scan =
		hnswf_begin_key_scan(batch->relation, index, SnapshotAny);
	ListCell *cell;

	foreach(cell, values)
	{
		ScanKeyData key;
		ItemPointer tid;

		ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ,
					ObjectIdGetDatum(lfirst_oid(cell)));
		index_rescan(scan, &key, 1, NULL, 0);
		while ((tid = index_getnext_tid(scan, ForwardScanDirection)) != NULL)
			hnswf_read_batch_add(batch, ItemPointerGetBlockNumber(tid));
	}
	index_endscan(scan);
}

static void
read_chunks(Oid toast_table, const List *values)
{
	Relation toast = table_open(toast_table, AccessShareLock);
	HnswfReadBatch *batch =
		hnswf_read_batch_create(toast, CurrentMemoryContext);
	Relation *indexes;
	int nindexes;
	int valid = toast_open_indexes(toast, AccessShareLock, &indexes, &nindexes);

	add_chunks(indexes[valid], values, batch);
	hnswf_read_batch_run(batch);
	toast_close_indexes(indexes, nindexes, AccessShareLock);
	table_close(toast, AccessShareLock);
}

static void
read_vectors(IndexScanDesc scan, const ItemPointerData *tids, int n)
{
	Relation heap = scan->heapRelation;
	AttrNumber attno = vector_attribute(scan->indexRelation);
	List *values;

	if (attno == InvalidAttrNumber ||
		TupleDescAttr(RelationGetDescr(heap), attno - 1)->attlen != -1)
		return;
	values = external_values(scan, attno, tids, n);
	if (values != NIL)
		read_chunks(heap->rd_rel->reltoastrelid, values);
}

void
hnswf_read_rows_ahead(IndexScanDesc scan, const ItemPointerData *tids, int n)
{
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "hnswf read-ahead", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	HnswfReadBatch *batch =
		hnswf_read_batch_create(scan->heapRelation, context);

	for (int i = 0; i < n; i++)
		hnswf_read_batch_add(batch, ItemPointerGetBlockNumber(&tids[i]));
	hnswf_read_batch_run(batch);
	if (OidIsValid(scan->heapRelation->rd_rel->reltoastrelid))
		read_vectors(scan, tids, n);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
