/*
 * joinkeys.h
 *	  Testing in the index whether a row will find a partner in a join.
 */
#ifndef HNSWF_JOINKEYS_H
#define HNSWF_JOINKEYS_H

#include "planner/cost.h"

/* Fills the search's "joins", and adds an index clause for each. */
extern void hnswf_add_join_keys(PlannerInfo *root, HnswfPlannedSearch *search,
								const HnswfRowGoal *goal);

#endif
