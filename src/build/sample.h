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

	/* The median of the codes of each centre; 0 if unknown. */
	float usual_norm2[HNSWF_MAX_CENTRES];
} HnswfRegions;

/* Also fixes the index's dimensions and centres, if it meets a vector. */
extern HnswfRegions hnswf_sample_regions(HnswfStore *store, Relation heap,
										 IndexInfo *info);

/* 0 for an ordinary row, and up to 70 the farther it is from its centre. */
extern int hnswf_scale_class(const HnswfRegions *regions,
							 const HnswfCode *code);

#endif
