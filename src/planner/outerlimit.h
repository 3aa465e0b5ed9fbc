/*
 * outerlimit.h
 *	  A LIMIT that an outer query puts on a subquery.
 */
#ifndef HNSWF_OUTERLIMIT_H
#define HNSWF_OUTERLIMIT_H

#include "nodes/pathnodes.h"

/*
 * The level above, if it does nothing to this level's rows but sort them and
 * apply a LIMIT that a scan can know; else NULL.
 */
extern PlannerInfo *hnswf_limiting_level(PlannerInfo *root);

/* Do a sort key of that level and one of this level sort in the same way? */
extern bool hnswf_sorts_alike(PlannerInfo *outer, SortGroupClause *outer_key,
							  PlannerInfo *root, const SortGroupClause *key);

/*
 * Gives the level a LIMIT of its own, if it has none and the level above reads
 * no more than its first rows.
 */
extern void hnswf_adopt_outer_limit(PlannerInfo *root);

#endif
