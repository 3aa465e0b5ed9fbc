/*
 * isolation.h
 *	  Asking core for index paths that it did not make, or did not keep.
 */
#ifndef HNSWF_ISOLATION_H
#define HNSWF_ISOLATION_H

#include "nodes/pathnodes.h"

/*
 * The paths that core makes when it sees only these indexes, restriction
 * clauses and sort keys, and has no other path to compare them with.
 */
extern List *hnswf_paths_in_isolation(PlannerInfo *root, RelOptInfo *rel,
									  List *indexes, List *clauses,
									  List *pathkeys, bool with_joins);

/* Removes the index's ordered paths, and returns the one that we can run. */
extern IndexPath *hnswf_take_ordered_scan(List **paths,
										  const IndexOptInfo *index);

/*
 * A scan by the distance from the vector, or NULL.  "outer" is the relation
 * whose columns the vector holds, if any.
 */
extern IndexPath *hnswf_make_ordered_scan(PlannerInfo *root,
										  IndexOptInfo *index, Node *vector,
										  Relids outer);

#endif
