/*
 * threshold.h
 *	  Clauses that put an upper bound on the distance.
 */
#ifndef HNSWF_THRESHOLD_H
#define HNSWF_THRESHOLD_H

#include "planner/score.h"

/* Does the clause bound the index's distance from some fixed vector? */
extern bool hnswf_is_threshold(IndexOptInfo *index, Expr *clause,
							   HnswfScore *score);

/*
 * If the clause bounds the distance that orders the path, a list of expressions
 * for hnswf_apply_threshold; else NIL.
 */
extern List *hnswf_match_threshold(IndexPath *path, Expr *clause);

/*
 * Marks a user's threshold on a table with a policy.  The rows that a search
 * reads must not depend on which hidden ones are within it.
 */
extern void hnswf_restrict_threshold(List *threshold);

#endif
