/*
 * sample.h
 *	  What a build learns from a sample of the table.
 */
#ifndef HNSWF_SAMPLE_H
#define HNSWF_SAMPLE_H

#include "nodes/execnodes.h"

#include "store/store.h"

/* Coarse clusters, each to be cut into many cells. */
typedef struct HnswfRegions
{
	int n; /* 0 if the table is too small to need any */
	char *centroids;
} HnswfRegions;

/* Also fixes the index's dimensions and centre, if it meets a vector. */
extern HnswfRegions hnswf_sample_regions(HnswfStore *store, Relation heap,
										 IndexInfo *info);

#endif
