/*
 * plan.h
 *	  The search node, from path to plan.
 */
#ifndef HNSWF_PLAN_H
#define HNSWF_PLAN_H

#include "planner/cost.h"

/* The node's "custom_private". */
enum
{
	HNSWF_PRIVATE_MODE,			   /* Integer: an HnswfSearchMode */
	HNSWF_PRIVATE_TID_SELECTIVITY, /* Const: of the bitmap */
	HNSWF_PRIVATE_EARLY_CLAUSES,   /* Integer: see put_early_clauses_first() */
	HNSWF_PRIVATE_KEY_FLAGS,	   /* IntList: HNSWF_SK_* for each scan key */
	HNSWF_PRIVATE_IN_INDEX		   /* IntList: which clauses the keys test */
};

/* Its "custom_exprs". */
enum
{
	HNSWF_EXPR_LIMIT,	  /* the count, if it may turn out NULL; else NULL */
	HNSWF_EXPR_THRESHOLDS /* this and each further entry is one */
};

typedef enum HnswfSearchMode
{
	HNSWF_MODE_EXACT,
	HNSWF_MODE_OPEN_ENDED, /* as hnswf.approximate_cursors says */
	HNSWF_MODE_PERMITTED   /* the plan sorts the rows that it keeps */
} HnswfSearchMode;

/* The search's index path must have its costs. */
extern Path *hnswf_create_search_path(PlannerInfo *root,
									  const HnswfSearch *search);

/* A copy of a search path in that mode; NULL for any other path. */
extern Path *hnswf_permit_search_path(const Path *path, HnswfSearchMode mode);

#endif
