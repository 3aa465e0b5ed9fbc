/*
 * pool.h
 *	  The nodes that a search has found, and the nearest few of them.
 */
#ifndef HNSWF_POOL_H
#define HNSWF_POOL_H

#include "graph/queue.h"

typedef struct HnswfPool
{
	int size;
	HnswfScored bound; /* the size-th nearest, or HNSWF_FARTHEST */
	HnswfQueue all;	   /* in the order found */
	HnswfQueue best;   /* a heap of complements, so the farthest is first */
	HnswfQueue gains;  /* positions in "all" of those that entered "best" */
} HnswfPool;

extern void hnswf_pool_init(HnswfPool *pool);
extern void hnswf_pool_clear(HnswfPool *pool);

/* Leaves the pool as if it had always had this size. */
extern void hnswf_pool_resize(HnswfPool *pool, int size);

/* The nearest few, nearest first. */
extern void hnswf_pool_sorted(const HnswfPool *pool, HnswfQueue *sorted);

extern Size hnswf_pool_memory(const HnswfPool *pool);

/* For hnswf_pool_add(). */
extern void hnswf_pool_gain(HnswfPool *pool, int position);

static inline void
hnswf_pool_add(HnswfPool *pool, HnswfScored item)
{
	hnswf_queue_append(&pool->all, item);
	if (item < pool->bound)
		hnswf_pool_gain(pool, pool->all.n - 1);
}

static inline bool
hnswf_pool_is_full(const HnswfPool *pool)
{
	return pool->best.n == pool->size;
}

#endif
