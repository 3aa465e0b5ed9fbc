/*
 * build.h
 *	  CREATE INDEX.
 */
#ifndef HNSWF_BUILD_H
#define HNSWF_BUILD_H

#include "access/genam.h"
#include "nodes/execnodes.h"

extern IndexBuildResult *hnswf_build(Relation heap, Relation index,
									 IndexInfo *info);
extern void hnswf_buildempty(Relation index);
extern char *hnswf_buildphasename(int64 phase);

#endif
