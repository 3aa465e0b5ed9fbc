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
 *
 * Under row security, a clause that is not leakproof is left out unless the
 * keys can decide the whole policy.
 */
extern void hnswf_derive_conditions(PlannerInfo *root, IndexPath *path);

/*
 * Adds the same for "column = ANY (keys)", a leakproof test whose keys the
 * search node will supply.  NULL if the index cannot test it.
 */
extern IndexClause *hnswf_derive_join_test(PlannerInfo *root, IndexPath *path,
										   Expr *test, double selectivity);

/* The user's RestrictInfos that the keys test, wholly or in part. */
extern List *hnswf_index_conditions(IndexPath *path);

/* For each of the path's scan keys, its HNSWF_SK_* flags. */
extern List *hnswf_scan_key_flags(PlannerInfo *root, IndexPath *path);

/* Does the clause come from a row security policy? */
static inline bool
hnswf_is_policy(const PlannerInfo *root, const RestrictInfo *rinfo)
{
	return rinfo->security_level < root->qual_security_level;
}

#endif
