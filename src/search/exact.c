/*
 * exact.c
 *	  Every matching row, nearest first, read under locks.
 *
 * To stay within its memory, a pass over the index keeps only the nearest rows
 * beyond the last one handed out.  A row that the snapshot can see keeps its
 * slot and its code, hence its score, so the passes neither skip nor repeat it.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "search/exact.h"
#include "store/codes.h"
#include "store/roster.h"

#define FIRST_PASS_ROWS 512
#define PASS_GROWTH 32

struct HnswfExact
{
	HnswfMatcher *matcher;
	const HnswfQuery *query;
	bool certain;
	const HnswfNodeSet *skip;
	int max_rows;

	int pass_rows;
	HnswfQueue heap;
	HnswfScored floor;	 /* earlier passes had everything up to here */
	HnswfScored ceiling; /* and this one has everything up to here */
	HnswfBatch batch;
};

HnswfExact *
hnswf_exact_create(HnswfMatcher *matcher, const HnswfQuery *query, bool certain,
				   const HnswfNodeSet *skip, Size memory)
{
	HnswfExact *exact = palloc(sizeof(HnswfExact));

	/* The heap holds twice a pass's rows, in an array that doubles. */
	Size max_rows = Min(memory, MaxAllocSize) / (4 * sizeof(HnswfScored));

	exact->matcher = matcher;
	exact->query = query;
	exact->certain = certain;
	exact->skip = skip;
	exact->max_rows = (int) Max(max_rows, FIRST_PASS_ROWS);
	exact->pass_rows = 0;
	exact->floor = exact->ceiling = 0;
	hnswf_queue_init(&exact->heap, 2 * FIRST_PASS_ROWS);
	matcher->locked = true;
	return exact;
}

static void
score_cell(HnswfExact *exact, const HnswfCellWalk *walk)
{
	HnswfStore *store = exact->matcher->store;
	HnswfBatch *batch = &exact->batch;
	HnswfSlotMask mask =
		hnswf_match_slots(exact->matcher, walk->cell, walk->first);
	const HnswfSlotMask *skipped =
		exact->skip ? hnswf_nodeset_find(exact->skip, walk->cell) : NULL;

	if (skipped != NULL)
		hnswf_mask_subtract(&mask, skipped);
	batch->n = hnswf_mask_nodes(store, walk->cell, &mask, batch->nodes);
	hnswf_batch_prefetch(store, batch);
	hnswf_batch_score_locked(store, exact->query, batch, exact->certain);
}

static void
keep_nearest(HnswfExact *exact)
{
	const HnswfBatch *batch = &exact->batch;
	HnswfQueue *heap = &exact->heap;

	for (int i = 0; i < batch->n; i++)
	{
		HnswfScored item = hnswf_scored(batch->estimates[i], batch->nodes[i]);

		if (item > exact->ceiling || item <= exact->floor)
			continue;
		hnswf_queue_append(heap, item);
		if (heap->n == 2 * exact->pass_rows)
		{
			hnswf_queue_keep_smallest(heap, exact->pass_rows);
			exact->ceiling = heap->items[heap->n - 1];
		}
	}
}

static void
make_pass(HnswfExact *exact)
{
	HnswfStore *store = exact->matcher->store;
	HnswfCellWalk walk = {HNSWF_WALK_CODED};

	exact->pass_rows =
		(int) Min(Max((int64) exact->pass_rows * PASS_GROWTH, FIRST_PASS_ROWS),
				  exact->max_rows);
	exact->floor = exact->ceiling;
	exact->ceiling = HNSWF_FARTHEST;

	while (hnswf_next_cell(store, &walk))
	{
		if (walk.cell + 2 <= store->meta.ncells)
		{
			hnswf_prefetch_cell_pages(exact->matcher, walk.cell + 2);
			hnswf_prefetch_cell_keys(exact->matcher, walk.cell + 1);
		}
		score_cell(exact, &walk);
		keep_nearest(exact);
	}
	hnswf_heap_build(&exact->heap);
}

HnswfScored
hnswf_exact_next(HnswfExact *exact)
{
	if (exact->heap.n == 0 && exact->ceiling != HNSWF_FARTHEST)
		make_pass(exact);
	return exact->heap.n > 0 ? hnswf_heap_pop(&exact->heap) : HNSWF_FARTHEST;
}
