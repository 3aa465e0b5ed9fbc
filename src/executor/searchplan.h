/*
 * searchplan.h
 *	  What the planner leaves in a search node's CustomScan.
 */
#ifndef HNSWF_SEARCHPLAN_H
#define HNSWF_SEARCHPLAN_H

#include "executor/mode.h"

#define HNSWF_SEARCH_NAME "hnswf"

/* The node's "custom_private". */
enum
{
	HNSWF_PRIVATE_MODE,			   /* Integer: an HnswfSearchMode */
	HNSWF_PRIVATE_TID_SELECTIVITY, /* Const: of the bitmap */
	HNSWF_PRIVATE_EARLY_CLAUSES,   /* Integer: of the Filter, those that come
									  first */
	HNSWF_PRIVATE_KEY_FLAGS,	   /* IntList: HNSWF_SK_* for each scan key */
	HNSWF_PRIVATE_IN_INDEX		   /* IntList: which clauses the keys test */
};

/* Its "custom_exprs". */
enum
{
	HNSWF_EXPR_LIMIT,	  /* the count, if it may turn out NULL; else NULL */
	HNSWF_EXPR_THRESHOLDS /* this and each further entry is one */
};

/* Positions in a threshold's list. */
enum
{
	HNSWF_THRESHOLD_VECTOR, /* NULL if it is known to be the scan's */
	HNSWF_THRESHOLD_ORIGIN, /* NULL if there is no subtraction */
	HNSWF_THRESHOLD_BOUND,
	HNSWF_THRESHOLD_RESTRICTED /* NULL if it is not */
};

#endif
