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

#endif
