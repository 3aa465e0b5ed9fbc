/*
 * subquery.h
 *	  The result of an uncorrelated IN (SELECT ...) as an array.
 */
#ifndef HNSWF_SUBQUERY_H
#define HNSWF_SUBQUERY_H

#include "nodes/pathnodes.h"

/* "x IN (SELECT ...)" as "x = ANY (array)", or NULL. */
extern Expr *hnswf_subquery_as_list(PlannerInfo *root, IndexOptInfo *index,
									Node *node);

/* Has that function added an InitPlan to this level? */
extern bool hnswf_copies_subquery(const PlannerInfo *root);

/*
 * Leaves core no choice but to hash those subqueries, since the scan waits for
 * their hash tables.  A tree walker, which changes the tree.
 */
extern bool hnswf_choose_hashed_subplans(Node *node, PlannerInfo *root);

/*
 * May a second scan test the clause too?  It must give the same results, and
 * run no subquery for each row.
 */
extern bool hnswf_may_run_twice(PlannerInfo *root, Node *clause);

#endif
