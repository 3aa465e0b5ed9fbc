/*
 * readahead.c
 *	  Asking for the pages of many cells at once, while reads are slow.
 *
 * Which codes are needed is known only once the keys are there.  So one batch
 * has the codes of some cells and the keys of the next.
 */
#include "postgres.h"

#include "search/readahead.h"
#include "store/codes.h"

static void
prefetch_keys(const HnswfMatcher *matcher, HnswfCellAt cell_at, void *arg,
			  uint32 position, uint32 n)
{
	uint32 cell;

	for (uint32 i = 0; i < n && (cell = cell_at(arg, position + i)) != 0; i++)
		hnswf_prefetch_cell_pages(&matcher->keys, cell);
}

uint32
hnswf_read_cells_ahead(const HnswfMatcher *matcher, HnswfCellAt cell_at,
					   void *arg, uint32 position, uint32 n)
{
	HnswfStore *store = matcher->keys.store;
	HnswfWork work = *hnswf_work(store);
	HnswfMatcher copy = *matcher;
	uint32 done = 0;
	uint32 cell;

	/* Half of the batch is left for codes. */
	n = Max(Min(n, hnswf_read_ahead_room(store) / 2), 1);
	prefetch_keys(matcher, cell_at, arg, position, n);

	copy.keys.locked = false;
	while (done < n && (done == 0 || hnswf_read_ahead_room(store) > done) &&
		   (cell = cell_at(arg, position + done)) != 0)
	{
		HnswfBatch batch;

		batch.n = hnswf_match_nodes(&copy, cell, batch.nodes);
		hnswf_batch_prefetch(store, &batch);
		done++;
	}
	prefetch_keys(matcher, cell_at, arg, position + done, done);

	*hnswf_work(store) = work;
	return position + done;
}
