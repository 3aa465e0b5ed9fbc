/*
 * explain.h
 *	  What EXPLAIN says about a search.
 */
#ifndef HNSWF_EXPLAIN_H
#define HNSWF_EXPLAIN_H

#include "commands/explain.h"

#include "base/compat.h"
#include "executor/searchstate.h"

extern void hnswf_explain_search(CustomScanState *node, List *ancestors,
								 ExplainState *es);

/* Adds nothing if the node has not searched since its last rescan. */
extern void hnswf_add_current_search(const HnswfSearchState *state,
									 HnswfTotals *totals);

/*
 * Estimates and counts tell of rows that the query did not return, so they are
 * only for a user who could read every row of the index's table.
 */
extern bool hnswf_may_show_work(Oid index);

#endif
