/*
 * pushdown.h
 *	  Index conditions for the clauses that core leaves to a Filter.
 */
#ifndef HNSWF_PUSHDOWN_H
#define HNSWF_PUSHDOWN_H

#include "nodes/pathnodes.h"

/*
 * Adds a lossy IndexClause to an hnswf path for each restriction clause that
 * the keys can test.  Its rinfo is the user's clause, which stays a Filter; its
 * indexquals are always true and say nothing about selectivity.  The list is
 * replaced, not changed in place.  Idempotent.
 */
extern void hnswf_derive_conditions(PlannerInfo *root, IndexPath *path);

/* The user's RestrictInfos that the keys test, wholly or in part. */
extern List *hnswf_index_conditions(IndexPath *path);

#endif
