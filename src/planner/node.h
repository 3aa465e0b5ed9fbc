/*
 * node.h
 *	  The search node at run time.
 */
#ifndef HNSWF_NODE_H
#define HNSWF_NODE_H

#include "nodes/extensible.h"

#include "am/scan.h"
#include "planner/scankeys.h"
#include "planner/tidset.h"

#define HNSWF_SEARCH_NAME "hnswf"

/* Sums over an executor node's searches, for EXPLAIN ANALYZE. */
typedef struct HnswfTotals
{
	int64 searches;
	HnswfScanReport sum;
	int64 by_strategy[HNSWF_POST + 1][HNSWF_POST + 1]; /* first, final */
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

extern const CustomScanMethods hnswf_search_methods;

/* Do the plan and the settings allow an approximate search? */
extern bool hnswf_search_may_approximate(const HnswfSearchState *state);

#endif
