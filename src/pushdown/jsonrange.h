/*
 * jsonrange.h
 *	  Ranges in a jsonpath, as conditions on indexed casts of its fields.
 */
#ifndef HNSWF_JSONRANGE_H
#define HNSWF_JSONRANGE_H

#include "nodes/pathnodes.h"

/* A clause that holds wherever this match of a jsonpath does, or NULL. */
extern Expr *hnswf_jsonpath_ranges(IndexOptInfo *index, Expr *clause);

#endif
