/*
 * sweep.c
 *	  Scoring the matching rows of the nearest cells.
 *
 * Progress is counted in matching rows, so cells without any cost no patience:
 * the sweep walks on to matches that lie far from the query.
 */
#include "postgres.h"

#include <float.h>

#include "miscadmin.h"

#include "search/sweep.h"
#include "store/digest.h"

/* Cells whose pages, and whose keys, are fetched ahead of their turn. */
#define PAGES_AHEAD 8
#define KEYS_AHEAD 2

/* So many cells in a row without a match make the digests worth reading. */
#define BARREN_RUN 12

#define BATCH_GOAL 16
StaticAssertDecl(BATCH_GOAL + HNSWF_MAX_SLOTS <= HNSWF_BATCH_SIZE,
				 "a batch must have room for one more cell");

/* Rows to wait for each result, at least.  For ten, that exceeds a batch. */
#define MIN_WAIT 2

/* Ratios of the next cell's rank to the last result's estimate. */
#define USUAL_LEAD 1.3
#define MAX_LEAD 2.6

HnswfSweep *
hnswf_sweep_create(HnswfMatcher *matcher, const HnswfQuery *query)
{
	HnswfSweep *sweep = palloc(sizeof(HnswfSweep));

	sweep->matcher = matcher;
	sweep->query = query;
	hnswf_pool_init(&sweep->found);
	sweep->order = hnswf_cell_order(matcher->store, query);
	sweep->at_least = 0;
	sweep->ceiling = HNSWF_FARTHEST;
	sweep->dropped = 0;
	sweep->ncells = sweep->barren = 0;
	sweep->screened = false;
	sweep->rows = sweep->matches = sweep->mates = sweep->matching_mates = 0;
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
screen_cells(HnswfSweep *sweep)
{
	HnswfStore *store = sweep->matcher->store;

	for (int plane = 0; plane < store->layout->ndigests; plane++)
	{
		HnswfDigest wanted = hnswf_filter_digest(sweep->matcher->filter, plane);

		if (wanted != HNSWF_ANY_DIGEST)
			hnswf_screen_cells(store, plane, wanted, sweep->order->ranks);
	}
	hnswf_drop_cells(sweep->order, sweep->ncells);
	sweep->screened = true;
}

static void
fill_batch(HnswfSweep *sweep, HnswfBatch *batch)
{
	uint32 cell;

	batch->n = 0;
	while (batch->n < BATCH_GOAL &&
		   (cell = hnswf_nth_cell(sweep->order, sweep->ncells)) != 0)
	{
		int64 tested = sweep->matcher->tested;
		int n;

		CHECK_FOR_INTERRUPTS();
		prefetch_ahead(sweep);
		n = hnswf_match_nodes(sweep->matcher, cell, batch->nodes + batch->n);
		batch->n += n;
		sweep->ncells++;

		tested = sweep->matcher->tested - tested;
		sweep->rows += tested;
		sweep->matches += n;
		sweep->mates += n * (tested - 1);
		sweep->matching_mates += (int64) n * (n - 1);

		sweep->barren = n > 0 ? 0 : sweep->barren + 1;
		if (sweep->barren == BARREN_RUN && !sweep->screened)
			screen_cells(sweep);
	}
	hnswf_batch_prefetch(sweep->matcher->store, batch);
}

static inline void
keep_or_drop(HnswfSweep *sweep, HnswfScored row)
{
	if (row < sweep->found.bound)
		sweep->dropped = 0;
	if (row > sweep->ceiling)
		sweep->dropped++;
	else
		hnswf_pool_add(&sweep->found, row);
}

static void
step(HnswfSweep *sweep)
{
	HnswfBatch *fetched = &sweep->batches[sweep->fetching];

	sweep->fetching = !sweep->fetching;
	fill_batch(sweep, &sweep->batches[sweep->fetching]);

	hnswf_batch_score(sweep->matcher->store, sweep->query, fetched);
	for (int i = 0; i < fetched->n; i++)
		keep_or_drop(sweep,
					 hnswf_scored(fetched->estimates[i], fetched->nodes[i]));
}

void
hnswf_sweep_set_ceiling(HnswfSweep *sweep, int n)
{
	const HnswfQueue *all = &sweep->found.all;
	HnswfQueue nearest;

	hnswf_queue_init(&nearest, all->n);
	memcpy(nearest.items, all->items, sizeof(HnswfScored) * all->n);
	nearest.n = all->n;
	hnswf_queue_keep_smallest(&nearest, n);
	sweep->ceiling = Min(sweep->ceiling, nearest.items[n - 1]);
	pfree(nearest.items);
}

/* The nearest cell whose rows have yet to be scored, or 0. */
static uint32
next_cell(HnswfSweep *sweep)
{
	const HnswfBatch *pending = &sweep->batches[sweep->fetching];

	return pending->n > 0 ? hnswf_node_cell(pending->nodes[0])
						  : hnswf_nth_cell(sweep->order, sweep->ncells);
}

/*
 * How much a fruitless row says about those to come: more, the farther the
 * next cell lies beyond the last result.  This makes the sweep thorough when
 * all the matches are far away, which calibration does not rehearse.
 */
static double
weight_of_evidence(HnswfSweep *sweep)
{
	uint32 next = next_cell(sweep);
	double lead;

	if (next == 0 || sweep->matcher->store->meta.metric == HNSWF_INNER_PRODUCT)
		return 1;

	lead = (double) sweep->order->ranks[next - 1] /
		   Max(hnswf_scored_estimate(sweep->found.bound), FLT_MIN);
	lead = Min(lead, MAX_LEAD) / USUAL_LEAD;
	return lead * lead * lead * lead;
}

/*
 * Patience is measured for ten results.  For more, the wait begins once all
 * but the last tenth of them are in.
 */
static bool
is_settled(HnswfSweep *sweep, double patience)
{
	const HnswfPool *found = &sweep->found;
	int stragglers = (found->size + 9) / 10;
	int waited;

	if (!hnswf_pool_is_full(found) || found->all.n < sweep->at_least)
		return false;
	waited = found->all.n + sweep->dropped -
			 (int) found->gains.items[found->gains.n - stragglers];
	return waited > MIN_WAIT * found->size &&
		   waited * weight_of_evidence(sweep) >= patience;
}

bool
hnswf_sweep_is_complete(HnswfSweep *sweep)
{
	return next_cell(sweep) == 0 && hnswf_pool_is_full(&sweep->found) &&
		   sweep->found.bound <= sweep->ceiling;
}

bool
hnswf_sweep_run(HnswfSweep *sweep, int wanted, double patience, int max_rows)
{
	hnswf_pool_resize(&sweep->found, wanted);
	if (sweep->found.bound > sweep->ceiling)
		return false;
	while (!is_settled(sweep, patience))
	{
		if (next_cell(sweep) == 0 || sweep->found.all.n >= max_rows)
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
	return Max((sweep->matches + 1.0) / (sweep->rows + 1.0),
			   sweep->matching_mates / (sweep->mates + 1.0));
}
