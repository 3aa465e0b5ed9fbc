/*
 * control.h
 *	  What an executor node may tell the index scan below it.
 */
#ifndef HNSWF_CONTROL_H
#define HNSWF_CONTROL_H

#include <math.h>

#include "executor/tuptable.h"

#include "base/options.h"

/* Where an ordered scan may end.  NaN stands for no limit. */
typedef struct HnswfDistanceLimit
{
	double distance; /* at an accepted row that is farther */
	double bound;	 /* as soon as the codes show that all others are farther */
	bool keep_nan;	 /* rows at a NaN distance are due all the same */
} HnswfDistanceLimit;

#define HNSWF_NO_DISTANCE_LIMIT                                                \
	{                                                                          \
		NAN, NAN, false                                                        \
	}

/*
 * Without this, an ordered scan is exact.  The scan reads it when it is first
 * asked for a row after a rescan.
 */
typedef struct HnswfScanControl
{
	/* Rows may come out of order, so the plan must sort them. */
	bool approximate;
	HnswfSettings settings; /* for an approximate search */

	/* With "approximate": drop the rows that would come out of order. */
	bool drop_late;

	/* Where the rows at such a distance come; NULL is farther out than NaN. */
	bool nulls_first;
	bool nan_first;

	HnswfDistanceLimit limit;

	/* Offer accept_row the matches of a few cells, with no search. */
	bool only_sample;

	/* accept_row may set this as it rejects a row, and the scan then ends. */
	bool interrupted;

	/*
	 * If set, tests each visible heap row once, before its vector is read.  It
	 * must recheck the scan keys.
	 */
	bool (*accept_row)(void *arg, TupleTableSlot *slot);

	/* If set, one more filter inside the search.  No lock is held. */
	bool (*accept_tid)(void *arg, const ItemPointerData *tid);
	double tid_selectivity;

	void *arg;
} HnswfScanControl;

#endif
