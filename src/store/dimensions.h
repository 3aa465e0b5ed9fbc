/*
 * dimensions.h
 *	  Fixing the length of an index's vectors, releasing it, and adding centres.
 */
#ifndef HNSWF_DIMENSIONS_H
#define HNSWF_DIMENSIONS_H

#include "store/store.h"

/* The length that vectors must have; 0 if the next one will decide. */
static inline int
hnswf_fixed_dimensions(const HnswfStore *store)
{
	return store->meta.vacant ? 0 : store->meta.dimensions;
}

/* Lets the next vector have any length, if none is left and nobody inserts. */
extern void hnswf_release_dimensions(HnswfStore *store);

/* Does nothing if another process got there first.  Refreshes the store. */
extern void hnswf_set_dimensions(HnswfStore *store, HnswfCodeShape shape,
								 const float *centre);

/*
 * Does nothing if another process has added one since the last refresh, as that
 * is probably for the same rows.  Refreshes the store.
 */
extern void hnswf_add_centre(HnswfStore *store, const float *centre);

#endif
