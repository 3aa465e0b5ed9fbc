/*
 * tiespath.h
 *	  The path and plan of the node that sorts rows at equal distance.
 */
#ifndef HNSWF_TIESPATH_H
#define HNSWF_TIESPATH_H

#include "nodes/pathnodes.h"

/* Replaces an Incremental Sort whose input is ordered by distance alone. */
extern Path *hnswf_create_ties_path(const Path *incremental_sort, Path *input,
									List *sort_clauses);

#endif
