/*
 * rowgoal.h
 *	  What a query level asks of an ordered scan.
 */
#ifndef HNSWF_ROWGOAL_H
#define HNSWF_ROWGOAL_H

#include "nodes/pathnodes.h"

/*
 * The count assumed for LIMIT $n.  Core assumes a tenth of the table, which
 * nobody asks of a nearest-neighbor search.
 */
#define HNSWF_USUAL_LIMIT 10

typedef struct HnswfRowGoal
{
	double rows;	  /* expected to be read */
	double fraction;  /* of a path's rows, at which core will compare costs */
	bool approximate; /* is the scan expected to be? */
} HnswfRowGoal;

/* For a relation that has "rows" rows to give. */
extern HnswfRowGoal hnswf_row_goal(PlannerInfo *root, double rows);

/* May an approximate search choose the rows of this level's LIMIT? */
extern bool hnswf_limit_may_approximate(PlannerInfo *root);

/* The same, if the LIMIT is also applied below the level's one window. */
extern bool hnswf_window_may_approximate(PlannerInfo *root);

/*
 * Does hnswf.approximate_cursors apply to this level?  Only to a statement's
 * own result: a row that a subquery omits can change the other rows' fate.
 */
extern bool hnswf_is_open_ended(PlannerInfo *root);

/* Estimates of a level that has a LIMIT. */
extern int64 hnswf_estimate_limit(PlannerInfo *root);
extern int64 hnswf_estimate_offset(PlannerInfo *root);

#endif
