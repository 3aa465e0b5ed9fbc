/*
 * nearest.h
 *	  Collecting the n nearest of many scored nodes.
 */
#ifndef HNSWF_NEAREST_H
#define HNSWF_NEAREST_H

#include "graph/queue.h"

/* It holds up to 2 n items, so that most of them cost only a comparison. */
typedef struct HnswfNearest
{
	HnswfQueue queue;
	int n;
	HnswfScored ceiling; /* nothing up to here has been dropped */
} HnswfNearest;

/* Empties it, to collect another number.  The queue must be initialized. */
static inline void
hnswf_nearest_reset(HnswfNearest *nearest, int n)
{
	nearest->queue.n = 0;
	nearest->n = n;
	nearest->ceiling = HNSWF_FARTHEST;
}

/* Drops all but the n nearest, and lowers the ceiling to the last of those. */
extern void hnswf_nearest_trim(HnswfNearest *nearest);

static inline void
hnswf_nearest_add(HnswfNearest *nearest, HnswfScored item)
{
	if (likely(item > nearest->ceiling))
		return;
	hnswf_queue_append(&nearest->queue, item);
	if (nearest->queue.n == 2 * nearest->n)
		hnswf_nearest_trim(nearest);
}

#endif
