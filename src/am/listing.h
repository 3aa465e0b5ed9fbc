/*
 * listing.h
 *	  The matching rows of some parts of the index, in no order.
 */
#ifndef HNSWF_LISTING_H
#define HNSWF_LISTING_H

#include "search/matcher.h"
#include "store/slots.h"

/* Set the matcher, and the walk to (HnswfCellWalk){parts}; zero the rest. */
typedef struct HnswfListing
{
	HnswfMatcher matcher; /* its own, as it reads under locks */
	HnswfCellWalk walk;	  /* at the cell of the last row */
	int64 taken;
	int count;
	ItemPointerData tids[HNSWF_MAX_SLOTS];
} HnswfListing;

/* False at the end of the walk, which may then be set anew. */
extern bool hnswf_listing_next(HnswfListing *listing, ItemPointer tid);

#endif
