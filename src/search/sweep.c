/*
 * sweep.c
 *	  Scoring the matching rows of the nearest cells.
 *
 * Progress is counted in matching rows, so cells without any cost no patience:
 * the sweep walks on to matches that lie far from the query.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "search/sweep.h"

/* Cells whose pages, and whose keys, are fetched ahead of their turn. */
#define PAGES_AHEAD 8
#define KEYS_AHEAD 2

#define BATCH_GOAL 16
StaticAssertDecl(BATCH_GOAL + HNSWF_MAX_SLOTS <= HNSWF_BATCH_SIZE,
				 "a batch must have room for one more cell");

/* A query that found a result late is a hard one: go on for longer. */
#define PERSISTENCE 1.25

HnswfSweep *
hnswf_sweep_create(HnswfMatcher *matcher, const HnswfQuery *query)
{
	HnswfSweep *sweep = palloc(sizeof(HnswfSweep));

	sweep->matcher = matcher;
	sweep->query = query;
	hnswf_pool_init(&sweep->found);
	sweep->order = hnswf_cell_order(matcher->store, query);
	sweep->ncells = 0;
	sweep->matches = sweep->pairs = 0;
	sweep->batches[0].n = sweep->batches[1].n = 0;
	sweep->fetching = 0;
	return sweep;
}

static void
prefetch_ahead(HnswfSweep *sweep)
{
	uint32 position = sweep->ncells;
	uint32 cell = hnswf_nth_cell(sweep->order, position + KEYS_AHEAD);

	if (cell != 0)
		hnswf_prefetch_cell_keys(sweep->matcher, cell);
	if (position % PAGES_AHEAD != 0)
		return;

	position += KEYS_AHEAD + 1;
	for (int i = 0;
		 i < PAGES_AHEAD && (cell = hnswf_nth_cell(sweep->order, position + i));
		 i++)
		hnswf_prefetch_cell_pages(sweep->matcher, cell);
}

static void
fill_batch(HnswfSweep *sweep, HnswfBatch *batch)
{
	uint32 cell;

	batch->n = 0;
	while (batch->n < BATCH_GOAL &&
		   (cell = hnswf_nth_cell(sweep->order, sweep->ncells)) != 0)
	{
		int n;

		CHECK_FOR_INTERRUPTS();
		prefetch_ahead(sweep);
		n = hnswf_match_nodes(sweep->matcher, cell, batch->nodes + batch->n);
		batch->n += n;
		sweep->ncells++;
		sweep->matches += n;
		sweep->pairs += n * (n - 1);
	}
	hnswf_batch_prefetch(sweep->matcher->store, batch);
}

static void
step(HnswfSweep *sweep)
{
	HnswfBatch *fetched = &sweep->batches[sweep->fetching];

	sweep->fetching = !sweep->fetching;
	fill_batch(sweep, &sweep->batches[sweep->fetching]);

	hnswf_batch_score(sweep->matcher->store, sweep->query, fetched);
	for (int i = 0; i < fetched->n; i++)
		hnswf_pool_add(&sweep->found,
					   hnswf_scored(fetched->estimates[i], fetched->nodes[i]));
}

/*
 * Patience is measured for ten results.  For more, the wait begins once all
 * but the last tenth of them are in.
 */
static bool
is_settled(const HnswfPool *found, double patience)
{
	int stragglers = (found->size + 9) / 10;

	return hnswf_pool_is_full(found) &&
		   found->all.n >=
			   PERSISTENCE *
					   (double)
						   found->gains.items[found->gains.n - stragglers] +
				   patience;
}

bool
hnswf_sweep_is_complete(HnswfSweep *sweep)
{
	return sweep->batches[sweep->fetching].n == 0 &&
		   hnswf_nth_cell(sweep->order, sweep->ncells) == 0;
}

bool
hnswf_sweep_run(HnswfSweep *sweep, int wanted, double patience, int max_rows)
{
	hnswf_pool_resize(&sweep->found, wanted);
	while (!is_settled(&sweep->found, patience))
	{
		if (hnswf_sweep_is_complete(sweep) || sweep->found.all.n >= max_rows)
			return false;
		step(sweep);
	}
	return true;
}

/*
 * This is the chance that a match's cell mate matches too, which is the plain
 * selectivity if matches are scattered, and more if they are clustered.
 */
double
hnswf_sweep_density(const HnswfSweep *sweep)
{
	double slots = sweep->matcher->store->meta.capacity * 0.9;
	double matches = Max(sweep->matches, 1);
	double per_cell =
		Max(matches / Max(sweep->ncells, 1), sweep->pairs / matches);

	return Min(per_cell / slots, 1);
}
