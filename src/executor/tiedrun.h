/*
 * tiedrun.h
 *	  What a ties node shares with the searches that give it its rows.
 */
#ifndef HNSWF_TIEDRUN_H
#define HNSWF_TIEDRUN_H

#include "executor/tuptable.h"
#include "utils/sortsupport.h"

typedef struct HnswfTiedRun
{
	/* The searches set these, for they compute the Limit's values anyway. */
	int64 wanted;	/* its count and offset; negative if unknown */
	bool any_order; /* it keeps all rows, and a Sort follows */

	int64 taken;				/* rows in this run and the earlier ones */
	TupleTableSlot *first;		/* of this run; empty before the first */
	AttrNumber column;			/* of the distance or score */
	SortSupportData comparator; /* of that column */
} HnswfTiedRun;

/* A row that was found late joins the run, or it would cut the run in two. */
static inline bool
hnswf_run_admits(HnswfTiedRun *run, Datum score, bool isnull)
{
	bool first_is_null;
	Datum first = slot_getattr(run->first, run->column, &first_is_null);

	return ApplySortComparator(score, isnull, first, first_is_null,
							   &run->comparator) <= 0;
}

/* Will the Limit be met before any row that comes after this run? */
static inline bool
hnswf_run_is_last(const HnswfTiedRun *run)
{
	return run->wanted >= 0 && run->taken >= run->wanted;
}

#endif
