/*
 * derive.h
 *	  Translating a clause into a condition that its rows are sure to meet.
 */
#ifndef HNSWF_DERIVE_H
#define HNSWF_DERIVE_H

#include "nodes/pathnodes.h"

#include "filter/condition.h"

/* The parts of an hnswf_condition, in order. */
typedef struct HnswfDerived
{
	List *steps;  /* of HnswfStep */
	List *values; /* of Expr */
	bool exact;
	bool may_fail;
} HnswfDerived;

/* No steps if the keys can test no part of the clause. */
extern HnswfDerived hnswf_derive(PlannerInfo *root, IndexOptInfo *index,
								 Expr *clause);

#endif
