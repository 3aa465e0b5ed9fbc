/*
 * ties.h
 *	  The node that sorts rows at equal distance.
 */
#ifndef HNSWF_TIES_H
#define HNSWF_TIES_H

#include "nodes/extensible.h"

extern const CustomScanMethods hnswf_ties_methods;

/* Replaces an Incremental Sort whose input is ordered by distance alone. */
extern Path *hnswf_create_ties_path(const Path *incremental_sort, Path *input,
									List *sort_clauses);

#endif
