/*
 * keysource.h
 *	  Private paths that read a joined table's rows a second time.
 */
#ifndef HNSWF_KEYSOURCE_H
#define HNSWF_KEYSOURCE_H

#include "nodes/pathnodes.h"

/*
 * Paths that each give all the partner's rows that can reach the result: one
 * for the table alone, then some for its joins with tables that narrow it.
 * None reads the searched relation.  NIL if it cannot be read twice.
 */
extern List *hnswf_key_sources(PlannerInfo *root, RelOptInfo *searched,
							   RelOptInfo *partner);

/* In nanoseconds. */
extern double hnswf_key_source_time(Path *path);

#endif
