/*
 * digest.h
 *	  What the directory says about the keys in each cell.
 */
#ifndef HNSWF_DIGEST_H
#define HNSWF_DIGEST_H

#include "base/plane.h"
#include "store/store.h"

/* The caller holds the cell's lock.  Both write only if that is a change. */
extern void hnswf_digest_row(HnswfStore *store, uint32 cell,
							 const uint64 *keys);
extern void hnswf_set_digests(HnswfStore *store, uint32 cell,
							  const HnswfDigest *digests);

/* The planes that have digests are the first so many. */
static inline int
hnswf_digested_planes(const HnswfStore *store)
{
	return store->layout->ndigests;
}

/*
 * Sets ranks[n - 1] to NaN for each cell n whose digest of the plane has
 * nothing in common with "wanted".  Takes no lock.
 */
extern void hnswf_exclude_cells(HnswfStore *store, int plane,
								HnswfDigest wanted, float *ranks);

#endif
