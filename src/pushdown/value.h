/*
 * value.h
 *	  Which values a scan may compute before it reads a row.
 */
#ifndef HNSWF_VALUE_H
#define HNSWF_VALUE_H

#include "nodes/pathnodes.h"

/* When the query itself would evaluate a part of a clause. */
typedef struct HnswfReach
{
	bool some_rows; /* only if a row gets past an earlier part */
	List *guards;	/* only if these, which no row affects, are true */
} HnswfReach;

/* Does it call a function that is volatile, or needs more than a row to run? */
extern bool hnswf_varies_by_call(Node *expr);

/* May a scan compute this once, on its own, before it reads a row? */
extern bool hnswf_is_scan_constant(Node *expr);

/*
 * An expression for the scan to evaluate before any row, or
 * NULL if that could change the query's outcome.  Sets *may_fail if the scan
 * must then be ready to catch an error.
 */
extern Expr *hnswf_early_value(PlannerInfo *root, Expr *value, HnswfReach reach,
							   bool *may_fail);

#endif
