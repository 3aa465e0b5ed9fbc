/*
 * queries.h
 *	  The owner's query vectors, which calibration uses in place of its own.
 *
 * Callers hold ShareUpdateExclusiveLock on the table, or a stronger lock.
 */
#ifndef HNSWF_QUERIES_H
#define HNSWF_QUERIES_H

#include "store/store.h"

#define HNSWF_MAX_QUERIES 1000

/* Vectors as the index's codec takes them, one after another. */
typedef struct HnswfQueries
{
	int n;
	float *vectors;
} HnswfQueries;

extern HnswfQueries hnswf_read_queries(HnswfStore *store);
extern void hnswf_write_queries(HnswfStore *store, HnswfQueries queries);

#endif
