/*
 * nearest.c
 *	  Collecting the n nearest of many scored nodes.
 */
#include "postgres.h"

#include "graph/nearest.h"

/* Moves the items below the middle one before it; returns its new position. */
static int
partition(HnswfScored *items, int low, int high)
{
	int middle = low + (high - low) / 2;
	HnswfScored pivot = items[middle];
	int below = low;

	items[middle] = items[high];
	for (int i = low; i < high; i++)
	{
		HnswfScored item = items[i];

		items[i] = items[below];
		items[below] = item;
		below += item < pivot;
	}
	items[high] = items[below];
	items[below] = pivot;
	return below;
}

void
hnswf_nearest_trim(HnswfNearest *nearest)
{
	HnswfQueue *queue = &nearest->queue;
	int n = nearest->n;
	int low = 0;
	int high = queue->n - 1;

	if (queue->n < n)
		return;
	while (low < high)
	{
		int at = partition(queue->items, low, high);

		if (at <= n - 1)
			low = at + 1;
		if (at >= n - 1)
			high = at - 1;
	}
	queue->n = n;
	nearest->ceiling = queue->items[n - 1];
}
