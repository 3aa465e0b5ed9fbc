/*
 * insert.h
 *	  Adding one row to an index that others are using.
 */
#ifndef HNSWF_INSERT_H
#define HNSWF_INSERT_H

#include "access/genam.h"
#include "nodes/execnodes.h"

#include "graph/link.h"

extern bool hnswf_insert(Relation index, Datum *values, bool *isnull,
						 ItemPointer tid, Relation heap,
						 IndexUniqueCheck check_unique, bool unchanged,
						 IndexInfo *info);

/* Links a stored node in all its layers, after a search of layer 0. */
extern void hnswf_link_node(HnswfLinker *linker);

#endif
