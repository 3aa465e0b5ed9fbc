/*
 * permit.h
 *	  Letting a search be approximate.
 */
#ifndef HNSWF_PERMIT_H
#define HNSWF_PERMIT_H

#include "nodes/pathnodes.h"

/* Each rewrites, in place, those paths of an upper relation that qualify. */
extern void hnswf_permit_limits(PlannerInfo *root, RelOptInfo *final_rel);
extern void hnswf_permit_cursors(PlannerInfo *root, RelOptInfo *final_rel);
extern void hnswf_permit_windows(PlannerInfo *root, RelOptInfo *window_rel);

#endif
