/*
 * sortslots.h
 *	  Moving rows between slots, and into sorts with an extra column.
 */
#ifndef HNSWF_SORTSLOTS_H
#define HNSWF_SORTSLOTS_H

#include "catalog/pg_type.h"
#include "executor/executor.h"

/* Copies the first n columns to a virtual slot, which is yet to be stored. */
static inline void
hnswf_copy_columns(TupleTableSlot *to, TupleTableSlot *from, int n)
{
	slot_getsomeattrs(from, n);
	for (int i = 0; i < n; i++)
	{
		to->tts_values[i] = from->tts_values[i];
		to->tts_isnull[i] = from->tts_isnull[i];
	}
}

/* The slots that go in and out of a sort of these columns and a bigint. */
static inline void
hnswf_create_sort_slots(EState *estate, TupleDesc columns,
						TupleTableSlot **input, TupleTableSlot **output)
{
	TupleDesc sorted = CreateTemplateTupleDesc(columns->natts + 1);

	for (int i = 1; i <= columns->natts; i++)
		TupleDescCopyEntry(sorted, (AttrNumber) i, columns, (AttrNumber) i);
	TupleDescInitEntry(sorted, (AttrNumber) sorted->natts, NULL, INT8OID, -1,
					   0);
	*input = ExecInitExtraTupleSlot(estate, sorted, &TTSOpsVirtual);
	*output = ExecInitExtraTupleSlot(estate, sorted, &TTSOpsMinimalTuple);
}

#endif
