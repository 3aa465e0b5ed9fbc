/*
 * cluster.h
 *	  Sorting a build's rows into cells.
 */
#ifndef HNSWF_CLUSTER_H
#define HNSWF_CLUSTER_H

#include "build/sample.h"
#include "store/slots.h"

typedef struct HnswfClusterer HnswfClusterer;

extern HnswfClusterer *hnswf_clusterer_create(HnswfStore *store,
											  HnswfRegions regions);

/* The row must have a code.  May allocate in the current context. */
extern void hnswf_clusterer_add(HnswfClusterer *clusterer, const HnswfRow *row);

/* Writes the cells. */
extern void hnswf_clusterer_finish(HnswfClusterer *clusterer);

#endif
