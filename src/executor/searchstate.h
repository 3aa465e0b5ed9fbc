/*
 * searchstate.h
 *	  The state of a search node, which its EXPLAIN reads too.
 */
#ifndef HNSWF_SEARCHSTATE_H
#define HNSWF_SEARCHSTATE_H

#include "nodes/execnodes.h"
#include "utils/tuplesort.h"

#include "am/scan.h"
#include "executor/quota.h"
#include "executor/scankeys.h"
#include "executor/searchplan.h"
#include "executor/tidset.h"

/* Sums over an executor node's searches, for EXPLAIN ANALYZE. */
typedef struct HnswfTotals
{
	int64 searches;
	int64 table_scans;
	HnswfScanReport sum;
	int64 by_strategy[HNSWF_NUM_STRATEGIES]
					 [HNSWF_NUM_STRATEGIES]; /* first, final */
} HnswfTotals;

/* Why a node gives up its present search; see progress.c. */
typedef enum HnswfChange
{
	HNSWF_CHANGE_NONE,
	HNSWF_CHANGE_KEYS,	   /* more of the filter is known */
	HNSWF_CHANGE_TO_EXACT, /* the query wants more than the probe has found */
	HNSWF_CHANGE_TO_TABLE
} HnswfChange;

/* Since the node's last rescan. */
typedef struct HnswfProgress
{
	int64 *tids; /* of the rows returned, while "may_change" */
	int capacity;
	int returned;
	int skipped; /* the first so many are sorted, and of earlier searches */
	bool may_change;
	bool probing; /* looking approximately for a first few rows */

	/* Heap rows, in the present search. */
	int64 accepted;
	int64 rejected;

	BlockNumber table_pages; /* 0 until they are needed */
	double table_rows;
} HnswfProgress;

/* The rows of a sequential scan; see tablescan.c. */
typedef struct HnswfSortedRows
{
	Tuplesortstate *sort; /* NULL unless they are being returned */
	TupleTableSlot *input;
	TupleTableSlot *output;
} HnswfSortedRows;

typedef struct HnswfSearchState
{
	CustomScanState css;
	IndexScanState *scan;
	PlanState *bitmap; /* or NULL */
	ExprState *limit;  /* or NULL */
	List *thresholds;  /* of lists of ExprStates */
	ExprState *offset; /* or NULL */
	HnswfQuota *quota; /* or NULL */
	List *key_lists;   /* of HnswfKeyLists */
	HnswfTakenKeys taken_keys;

	/* The Index Scan's Filter: all of it, and its two parts. */
	ExprState *whole_filter;
	ExprState *early_filter;
	ExprState *late_filter;

	bool started; /* since the last rescan */
	int64 count;  /* of the LIMIT; 0 if that is unknown */
	bool limit_is_null;
	HnswfProgress progress;
	HnswfChange change; /* that has interrupted the scan */
	HnswfSortedRows sorted;
	HnswfScanControl control;
	HnswfTidSet tids;
	HnswfTotals *totals; /* of the searches before this one; or NULL */
} HnswfSearchState;

static inline void *
hnswf_search_field(const HnswfSearchState *state, int field)
{
	return list_nth(((CustomScan *) state->css.ss.ps.plan)->custom_private,
					field);
}

static inline HnswfSearchMode
hnswf_search_mode(const HnswfSearchState *state)
{
	return intVal(hnswf_search_field(state, HNSWF_PRIVATE_MODE));
}

static inline bool
hnswf_search_has(const HnswfSearchState *state, int flag)
{
	return intVal(hnswf_search_field(state, HNSWF_PRIVATE_FLAGS)) & flag;
}

#endif
