/*
 * codes.c
 *	  Reading and scoring the codes of nodes.
 */
#include "postgres.h"

#include <math.h>

#include "store/codes.h"

/* Beyond this, the CPU's own prefetcher does better than we can. */
#define PREFETCH_BYTES 512

void
hnswf_batch_prefetch(const HnswfStore *store, HnswfBatch *batch)
{
	Size size = Min(store->layout->code_size, PREFETCH_BYTES);

	if (unlikely(store->codes != NULL))
	{
		store->codes->prefetch(store->codes, batch);
		return;
	}
	for (int i = 0; i < batch->n; i++)
	{
		HnswfPlace place = hnswf_node_code_place(store, batch->nodes[i]);

		batch->places[i] = place;
		batch->buffers[i] = hnswf_prefetch(store, place, size);
	}
}

/* Scores the codes that could not be read unlocked. */
static pg_noinline void
score_missed(HnswfStore *store, const HnswfQuery *query, HnswfBatch *batch,
			 const uint16 *missed, int n)
{
	for (int i = 0; i < n; i++)
		batch->estimates[missed[i]] = hnswf_estimate(
			query, hnswf_unlocked_code(store, batch->nodes[missed[i]]));
}

void
hnswf_batch_score(HnswfStore *store, const HnswfQuery *query, HnswfBatch *batch)
{
	const HnswfCode *codes[HNSWF_BATCH_SIZE];
	uint16 missed[HNSWF_BATCH_SIZE];
	int nmissed = 0;

	if (unlikely(store->codes != NULL))
	{
		store->codes->score(store->codes, query, batch);
		return;
	}
	for (int i = 0; i < batch->n; i++)
	{
		int id = batch->buffers[i];

		if (likely(hnswf_buffer_holds(store, id, batch->places[i].block)))
			codes[i] = (const void *) hnswf_buffer_bytes(id, batch->places[i]);
		else
		{
			/* Any bytes will do to keep the place. */
			codes[i] = (const void *) store->scratch;
			missed[nmissed++] = i;
		}
	}

	if (nmissed < batch->n)
		hnswf_estimate_each(query, codes, batch->n, batch->estimates);
	if (nmissed > 0)
		score_missed(store, query, batch, missed, nmissed);
	pgBufferUsage.shared_blks_hit += batch->n - nmissed;
	store->work.distances += batch->n;
}

/* Scores the nodes from "start" on that share a page; returns how many. */
static int
score_page(HnswfStore *store, const HnswfQuery *query, HnswfBatch *batch,
		   int start, bool certain)
{
	const HnswfCode *codes[HNSWF_BATCH_SIZE];
	const HnswfPlace *places = &batch->places[start];
	float *estimates = &batch->estimates[start];
	Buffer buffer = hnswf_lock_page(store, places[0].block, HNSWF_PAGE_CODES,
									BUFFER_LOCK_SHARE);
	int n = 0;

	for (; start + n < batch->n && places[n].block == places[0].block; n++)
		codes[n] = (const void *) (BufferGetPage(buffer) + places[n].offset);

	hnswf_estimate_each(query, codes, n, estimates);
	for (int i = 0; certain && i < n; i++)
	{
		float bound = estimates[i] - hnswf_margin(query, codes[i], estimates[i],
												  HNSWF_MARGIN_CERTAIN);

		estimates[i] = isnan(bound) ? -INFINITY : bound;
	}
	UnlockReleaseBuffer(buffer);
	return n;
}

void
hnswf_batch_score_locked(HnswfStore *store, const HnswfQuery *query,
						 HnswfBatch *batch, bool certain)
{
	for (int done = 0; done < batch->n;)
		done += score_page(store, query, batch, done, certain);
	store->work.distances += batch->n;
}

void
hnswf_read_code(HnswfStore *store, HnswfNode node, HnswfCode *code)
{
	hnswf_read(store, hnswf_node_code_place(store, node), code,
			   store->layout->code_size);
}

HnswfCode *
hnswf_mean_of_nodes(HnswfStore *store, const HnswfNode *nodes, int n,
					float *spread)
{
	Size size = store->layout->code_size;
	const HnswfCode *codes[HNSWF_MAX_SLOTS];
	HnswfCode *mean = palloc(size);
	char *copies = palloc(size * n);

	for (int i = 0; i < n; i++)
	{
		HnswfCode *copy = (HnswfCode *) (copies + i * size);

		hnswf_read_code(store, nodes[i], copy);
		codes[i] = copy;
	}
	*spread = hnswf_code_mean(store->codec, codes, n, mean);
	pfree(copies);
	return mean;
}
