/*
 * approximation.h
 *	  Letting a search be approximate.
 */
#ifndef HNSWF_APPROXIMATION_H
#define HNSWF_APPROXIMATION_H

#include "nodes/pathnodes.h"

/* Each rewrites, in place, those paths of an upper relation that qualify. */
extern void hnswf_approximate_limits(PlannerInfo *root, RelOptInfo *final_rel);
extern void hnswf_approximate_open_ended(PlannerInfo *root,
										 RelOptInfo *final_rel);
extern void hnswf_approximate_windows(PlannerInfo *root,
									  RelOptInfo *window_rel);

#endif
