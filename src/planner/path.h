/*
 * path.h
 *	  The path that searches a relation through an hnswf index.
 */
#ifndef HNSWF_PATH_H
#define HNSWF_PATH_H

#include "nodes/pathnodes.h"

/* Replaces the relation's ordered hnswf paths with the fastest search. */
extern void hnswf_add_search_path(PlannerInfo *root, RelOptInfo *rel);

#endif
