/*
 * sorter.c
 *	  Sorting records by an integer, as (int8, bytea) tuples.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/tuplesort.h"

#include "base/compat.h"
#include "base/sorter.h"

struct HnswfSorter
{
	Tuplesortstate *sort;
	TupleTableSlot *input;
	TupleTableSlot *output;
};

HnswfSorter *
hnswf_sorter_create(int kilobytes)
{
	HnswfSorter *sorter = palloc(sizeof(HnswfSorter));
	TupleDesc description = CreateTemplateTupleDesc(2);
	AttrNumber attno = 1;
	Oid less = Int8LessOperator;
	Oid collation = InvalidOid;
	bool nulls_first = false;

	TupleDescInitEntry(description, 1, "key", INT8OID, -1, 0);
	TupleDescInitEntry(description, 2, "record", BYTEAOID, -1, 0);
	sorter->input = MakeSingleTupleTableSlot(description, &TTSOpsVirtual);
	sorter->output = MakeSingleTupleTableSlot(description, &TTSOpsMinimalTuple);
	sorter->sort =
		tuplesort_begin_heap(description, 1, &attno, &less, &collation,
							 &nulls_first, kilobytes, NULL, TUPLESORT_NONE);
	return sorter;
}

void
hnswf_sorter_put(HnswfSorter *sorter, int64 key, const void *record, Size size)
{
	TupleTableSlot *slot = ExecClearTuple(sorter->input);
	bytea *value = cstring_to_text_with_len(record, (int) size);

	slot->tts_values[0] = Int64GetDatum(key);
	slot->tts_values[1] = PointerGetDatum(value);
	slot->tts_isnull[0] = slot->tts_isnull[1] = false;
	tuplesort_puttupleslot(sorter->sort, ExecStoreVirtualTuple(slot));
	pfree(value);
}

void
hnswf_sorter_sort(HnswfSorter *sorter)
{
	tuplesort_performsort(sorter->sort);
}

const void *
hnswf_sorter_next(HnswfSorter *sorter, int64 *key)
{
	TupleTableSlot *slot = sorter->output;

	CHECK_FOR_INTERRUPTS();
	if (!tuplesort_gettupleslot(sorter->sort, true, false, slot, NULL))
		return NULL;
	slot_getallattrs(slot);
	*key = DatumGetInt64(slot->tts_values[0]);
	return VARDATA_ANY(DatumGetPointer(slot->tts_values[1]));
}

void
hnswf_sorter_end(HnswfSorter *sorter)
{
	ExecDropSingleTupleTableSlot(sorter->input);
	ExecDropSingleTupleTableSlot(sorter->output);
	tuplesort_end(sorter->sort);
	pfree(sorter);
}
