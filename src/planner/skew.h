/*
 * skew.h
 *	  How wrong an estimate can be when a parameter is not yet known.
 */
#ifndef HNSWF_SKEW_H
#define HNSWF_SKEW_H

#include "nodes/pathnodes.h"

/*
 * How many times more rows than estimated an index or bitmap path may read, for
 * the worst values of its parameters.  1 for any other path.
 */
extern double hnswf_path_skew(PlannerInfo *root, Path *path);

#endif
