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

/*
 * After a search of layer 0, links a stored node in all layers and subgraphs.
 */
extern void hnswf_link_everywhere(HnswfLinker *linker);

#endif
