/*
 * queue.c
 *	  Arrays and heaps of scored nodes.
 */
#include "postgres.h"

#include "graph/queue.h"

#define ST_SORT sort_scored
#define ST_ELEMENT_TYPE HnswfScored
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

void
hnswf_queue_init(HnswfQueue *queue, int capacity)
{
	queue->items = palloc(sizeof(HnswfScored) * capacity);
	queue->n = 0;
	queue->capacity = capacity;
}

void
hnswf_queue_enlarge(HnswfQueue *queue, int more)
{
	int capacity = Max(queue->n + more, 2 * queue->capacity);

	queue->items = repalloc(queue->items, sizeof(HnswfScored) * capacity);
	queue->capacity = capacity;
}

void
hnswf_queue_sort(HnswfQueue *queue)
{
	sort_scored(queue->items, queue->n);
}

void
hnswf_queue_remove(HnswfQueue *queue, HnswfNode node)
{
	int n = 0;

	for (int i = 0; i < queue->n; i++)
		if (hnswf_scored_node(queue->items[i]) != node)
			queue->items[n++] = queue->items[i];
	queue->n = n;
}

void
hnswf_heap_build(HnswfQueue *heap)
{
	for (int at = heap->n / 2 - 1; at >= 0; at--)
		hnswf_heap_replace(heap, at, heap->items[at]);
}
