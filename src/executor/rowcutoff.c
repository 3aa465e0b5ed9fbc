/*
 * rowcutoff.c
 *	  Keeping rows out of a bounded sort that would discard them.
 *
 * A sort copies each row before it compares it, and does not tell which row is
 * the last that it keeps.  But the greatest of any n rows is no less than that
 * one.  So each batch of n admitted rows gives a cutoff for the next.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/sortsupport.h"

#include "executor/rowcutoff.h"

struct HnswfRowCutoff
{
	int nkeys;
	SortSupport keys;
	int64 bound;
	int64 admitted;			  /* in this batch */
	TupleTableSlot *greatest; /* of this batch */
	TupleTableSlot *row;	  /* the greatest of the last; empty if none */
};

HnswfRowCutoff *
hnswf_cutoff_create(EState *estate, TupleDesc columns, const Sort *keys)
{
	HnswfRowCutoff *cutoff = palloc0(sizeof(HnswfRowCutoff));

	cutoff->nkeys = keys->numCols;
	cutoff->keys = palloc0(keys->numCols * sizeof(SortSupportData));
	for (int i = 0; i < keys->numCols; i++)
	{
		SortSupport key = &cutoff->keys[i];

		key->ssup_cxt = CurrentMemoryContext;
		key->ssup_attno = keys->sortColIdx[i];
		key->ssup_collation = keys->collations[i];
		key->ssup_nulls_first = keys->nullsFirst[i];
		PrepareSortSupportFromOrderingOp(keys->sortOperators[i], key);
	}
	cutoff->greatest =
		ExecInitExtraTupleSlot(estate, columns, &TTSOpsMinimalTuple);
	cutoff->row = ExecInitExtraTupleSlot(estate, columns, &TTSOpsMinimalTuple);
	return cutoff;
}

void
hnswf_cutoff_reset(HnswfRowCutoff *cutoff, int64 bound)
{
	cutoff->bound = bound;
	cutoff->admitted = 0;
	ExecClearTuple(cutoff->row);
}

static bool
precedes(const HnswfRowCutoff *cutoff, TupleTableSlot *a, TupleTableSlot *b)
{
	int order = 0;

	for (int i = 0; order == 0 && i < cutoff->nkeys; i++)
	{
		SortSupport key = &cutoff->keys[i];
		NullableDatum left, right;

		left.value = slot_getattr(a, key->ssup_attno, &left.isnull);
		right.value = slot_getattr(b, key->ssup_attno, &right.isnull);
		order = ApplySortComparator(left.value, left.isnull, right.value,
									right.isnull, key);
	}
	return order < 0;
}

bool
hnswf_cutoff_admits(HnswfRowCutoff *cutoff, TupleTableSlot *row)
{
	if (!TupIsNull(cutoff->row) && !precedes(cutoff, row, cutoff->row))
		return false;

	if (cutoff->admitted == 0 || precedes(cutoff, cutoff->greatest, row))
		ExecCopySlot(cutoff->greatest, row);
	if (++cutoff->admitted == cutoff->bound)
	{
		TupleTableSlot *spare = cutoff->row;

		cutoff->row = cutoff->greatest;
		cutoff->greatest = spare;
		cutoff->admitted = 0;
	}
	return true;
}
