/*
 * queue.h
 *	  Arrays and heaps of scored nodes.
 *
 * lib/binaryheap.h compares through a function pointer, which would cost about
 * as much as the distances do.
 */
#ifndef HNSWF_QUEUE_H
#define HNSWF_QUEUE_H

#include "base/scored.h"
#include "store/format.h"

typedef struct HnswfQueue
{
	HnswfScored *items;
	int n;
	int capacity;
} HnswfQueue;

/* The queue stays in the context that is current now. */
extern void hnswf_queue_init(HnswfQueue *queue, int capacity);
extern void hnswf_queue_enlarge(HnswfQueue *queue, int more);
extern void hnswf_queue_sort(HnswfQueue *queue);
extern void hnswf_queue_remove(HnswfQueue *queue, HnswfNode node);

static inline void
hnswf_queue_reserve(HnswfQueue *queue, int more)
{
	if (unlikely(queue->n + more > queue->capacity))
		hnswf_queue_enlarge(queue, more);
}

static inline void
hnswf_queue_append(HnswfQueue *queue, HnswfScored item)
{
	hnswf_queue_reserve(queue, 1);
	queue->items[queue->n++] = item;
}

/* The rest treat the queue as a heap with its smallest item first. */

extern void hnswf_heap_build(HnswfQueue *heap);

static inline void
hnswf_heap_push(HnswfQueue *heap, HnswfScored item)
{
	int at;

	hnswf_queue_reserve(heap, 1);
	for (at = heap->n++; at > 0 && item < heap->items[(at - 1) / 2];
		 at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

/* Replaces the item at "at" with one that is no smaller than its parent. */
static inline void
hnswf_heap_replace(HnswfQueue *heap, int at, HnswfScored item)
{
	HnswfScored *items = heap->items;
	int n = heap->n;

	for (int child; (child = 2 * at + 1) < n; at = child)
	{
		child += items[Min(child + 1, n - 1)] < items[child];
		if (item <= items[child])
			break;
		items[at] = items[child];
	}
	items[at] = item;
}

static inline HnswfScored
hnswf_heap_pop(HnswfQueue *heap)
{
	HnswfScored smallest = heap->items[0];

	Assert(heap->n > 0);
	heap->n--;
	hnswf_heap_replace(heap, 0, heap->items[heap->n]);
	return smallest;
}

#endif
