/*
 * elements.h
 *	  Recognizing a subquery that looks for an element of a jsonb array.
 */
#ifndef HNSWF_ELEMENTS_H
#define HNSWF_ELEMENTS_H

#include "nodes/pathnodes.h"

#include "filter/condition.h"

/* The text of some element of the array compares so with the value. */
typedef struct HnswfElementTest
{
	Node *array;
	Oid opno;
	Oid collation;
	HnswfQuantifier quantifier;
	Expr *value;
} HnswfElementTest;

/* Finds a test, in terms of the outer query, that holds if the SubPlan does. */
extern bool hnswf_match_element_test(PlannerInfo *root, SubPlan *subplan,
									 HnswfElementTest *test);

#endif
