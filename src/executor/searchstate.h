/*
 * searchstate.h
 *	  The state of a search node, which its EXPLAIN reads too.
 */
#ifndef HNSWF_SEARCHSTATE_H
#define HNSWF_SEARCHSTATE_H

#include "nodes/execnodes.h"

#include "am/scan.h"
#include "executor/scankeys.h"
#include "executor/searchplan.h"
#include "executor/tidset.h"

/* Sums over an executor node's searches, for EXPLAIN ANALYZE. */
typedef struct HnswfTotals
{
	int64 searches;
	HnswfScanReport sum;
	int64 by_strategy[HNSWF_NUM_STRATEGIES]
					 [HNSWF_NUM_STRATEGIES]; /* first, final */
} HnswfTotals;

typedef struct HnswfSearchState
{
	CustomScanState css;
	IndexScanState *scan;
	PlanState *bitmap; /* or NULL */
	ExprState *limit;  /* or NULL */
	List *thresholds;  /* of lists of ExprStates */
	HnswfFallibleKeys fallible_keys;

	/* The Index Scan's Filter: all of it, and its two parts. */
	ExprState *whole_filter;
	ExprState *early_filter;
	ExprState *late_filter;

	bool started; /* since the last rescan */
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

#endif
