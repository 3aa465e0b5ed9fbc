/*
 * sorter.c
 *	  Sorting records by a number, as (key, bytea) tuples.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "base/sorter.h"

struct HnswfSorter
{
	Tuplesortstate *sort;
	TupleTableSlot *input;
	TupleTableSlot *output;
};

HnswfSorter *
hnswf_sorter_create(Oid key_type, bool total, int kilobytes)
{
	HnswfSorter *sorter = palloc(sizeof(HnswfSorter));
	TupleDesc description = CreateTemplateTupleDesc(2);
	AttrNumber attnos[] = {1, 2};
	Oid less[] = {lookup_type_cache(key_type, TYPECACHE_LT_OPR)->lt_opr,
				  ByteaLessOperator};
	Oid collations[] = {InvalidOid, InvalidOid};
	bool nulls_first[] = {false, false};

	TupleDescInitEntry(description, 1, "key", key_type, -1, 0);
	TupleDescInitEntry(description, 2, "record", BYTEAOID, -1, 0);
	sorter->input = MakeSingleTupleTableSlot(description, &TTSOpsVirtual);
	sorter->output = MakeSingleTupleTableSlot(description, &TTSOpsMinimalTuple);
	sorter->sort = tuplesort_begin_heap(description, total ? 2 : 1, attnos,
										less, collations, nulls_first,
										kilobytes, NULL, TUPLESORT_NONE);
	return sorter;
}

void
hnswf_sorter_put(HnswfSorter *sorter, Datum key, const void *record, Size size)
{
	TupleTableSlot *slot = ExecClearTuple(sorter->input);
	bytea *value = cstring_to_text_with_len(record, (int) size);

	slot->tts_values[0] = key;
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
hnswf_sorter_next(HnswfSorter *sorter, Datum *key)
{
	TupleTableSlot *slot = sorter->output;

	CHECK_FOR_INTERRUPTS();
	if (!tuplesort_gettupleslot(sorter->sort, true, false, slot, NULL))
		return NULL;
	slot_getallattrs(slot);
	*key = slot->tts_values[0];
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
