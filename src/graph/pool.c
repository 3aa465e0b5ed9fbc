/*
 * pool.c
 *	  The nodes that a search has found, and the nearest few of them.
 */
#include "postgres.h"

#include "graph/pool.h"

void
hnswf_pool_init(HnswfPool *pool)
{
	hnswf_queue_init(&pool->all, 256);
	hnswf_queue_init(&pool->best, 128);
	hnswf_queue_init(&pool->gains, 128);
	hnswf_pool_clear(pool);
}

void
hnswf_pool_clear(HnswfPool *pool)
{
	pool->size = 1;
	pool->bound = HNSWF_FARTHEST;
	pool->all.n = pool->best.n = pool->gains.n = 0;
}

void
hnswf_pool_gain(HnswfPool *pool, int position)
{
	HnswfScored item = pool->all.items[position];

	if (hnswf_pool_is_full(pool))
		hnswf_heap_replace(&pool->best, 0, ~item);
	else
		hnswf_heap_push(&pool->best, ~item);
	if (hnswf_pool_is_full(pool))
		pool->bound = ~pool->best.items[0];
	hnswf_queue_append(&pool->gains, position);
}

void
hnswf_pool_resize(HnswfPool *pool, int size)
{
	if (size == pool->size)
		return;

	pool->size = size;
	pool->bound = HNSWF_FARTHEST;
	pool->best.n = pool->gains.n = 0;
	for (int i = 0; i < pool->all.n; i++)
		if (pool->all.items[i] < pool->bound)
			hnswf_pool_gain(pool, i);
}

void
hnswf_pool_sorted(const HnswfPool *pool, HnswfQueue *sorted)
{
	sorted->n = 0;
	for (int i = 0; i < pool->best.n; i++)
		hnswf_queue_append(sorted, ~pool->best.items[i]);
	hnswf_queue_sort(sorted);
}

Size
hnswf_pool_memory(const HnswfPool *pool)
{
	return sizeof(HnswfScored) * ((Size) pool->all.capacity +
								  pool->best.capacity + pool->gains.capacity);
}
