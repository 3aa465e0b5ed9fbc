/*
 * place.h
 *	  Choosing the cell for an inserted row.
 */
#ifndef HNSWF_PLACE_H
#define HNSWF_PLACE_H

#include "graph/link.h"
#include "store/slots.h"

/* The linker has just searched layer 0 for the row.  Stores the row. */
extern HnswfNode hnswf_place_row(HnswfLinker *linker, const HnswfRow *row);

/* Makes the centroid and spread those of the cell's live rows. */
extern void hnswf_refresh_centroid(HnswfStore *store, uint32 cell);

/* The capacity for a new cell that should hold about this many rows. */
extern int hnswf_capacity_for(const HnswfStore *store, int64 rows);

/* For an index that is empty again, having used that many of its slots. */
extern void hnswf_expect_refill(HnswfStore *store, int64 used, int64 slots);

#endif
