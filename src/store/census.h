/*
 * census.h
 *	  Counting an index's slots.
 */
#ifndef HNSWF_CENSUS_H
#define HNSWF_CENSUS_H

#include "store/store.h"

typedef struct HnswfSlotCounts
{
	int64 total;
	int64 live;
	int64 dead;
	int64 ever_used;
} HnswfSlotCounts;

typedef struct HnswfCensus
{
	HnswfSlotCounts coded;
	HnswfSlotCounts chained;
} HnswfCensus;

typedef void (*HnswfDeadSlots)(void *arg, uint32 cell,
							   const HnswfSlotMask *dead);

/*
 * Reads every slot table.  "found", unless it is NULL, is called for each
 * numbered cell that has dead slots.
 */
extern HnswfCensus hnswf_take_census(HnswfStore *store, HnswfDeadSlots found,
									 void *arg);

/* Bounds on the slots in use in numbered cells, from the fill hints alone. */
extern void hnswf_estimate_fill(HnswfStore *store, double *least, double *most);

#endif
