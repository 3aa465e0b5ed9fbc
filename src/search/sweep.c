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
#include "utils/memutils.h"

#include "graph/nearest.h"
#include "search/cellorder.h"
#include "search/precision.h"
#include "search/sweep.h"
#include "store/codes.h"
#include "store/digest.h"

/* Cells whose pages, and whose keys, are fetched ahead of their turn. */
#define PAGES_AHEAD 8
#define KEYS_AHEAD 2

/* So many cells in a row without a match make the digests worth reading. */
#define EMPTY_RUN 12

#define BATCH_GOAL 16
StaticAssertDecl(BATCH_GOAL + HNSWF_MAX_SLOTS <= HNSWF_BATCH_SIZE,
				 "a batch must have room for one more cell");

/* Rows to wait for each result, at least.  For ten, that exceeds a batch. */
#define MIN_WAIT 2

/* Ratios of the next cell's rank to the last result's estimate. */
#define USUAL_LEAD 1.3
#define MAX_LEAD 2.6

/* Rows for each result that make a sweep long, and of those, one to keep. */
#define LONG_SWEEP 800
#define RESERVE_FRACTION 4

struct HnswfSweep
{
	HnswfSearchContext *context; /* NULL in a calibration */
	HnswfMatcher *matcher;
	const HnswfQuery *query;
	HnswfPool found;
	int at_least; /* rows to find before stopping */

	HnswfScored ceiling; /* farther rows are dropped */
	int dropped;		 /* since the last gain */

	HnswfCellOrder *order;
	uint32 ncells;	   /* visited so far */
	uint32 empty_run;  /* the last so many had no match */
	bool used_digests; /* whether digests have thinned out the order */
	int64 rows;		   /* in the visited cells */
	int64 matches;
	int64 pairs; /* of a match and another row of its cell */
	int64 matching_pairs;

	/* One batch is being fetched while the other is scored. */
	HnswfBatch batches[2];
	int fetching;
};

HnswfSweep *
hnswf_sweep_create(HnswfMatcher *matcher, const HnswfQuery *query)
{
	HnswfSweep *sweep = palloc(sizeof(HnswfSweep));

	sweep->matcher = matcher;
	sweep->query = query;
	hnswf_pool_init(&sweep->found);
	sweep->order = hnswf_cell_order(matcher->keys.store, query);
	sweep->at_least = 0;
	sweep->ceiling = HNSWF_FARTHEST;
	sweep->dropped = 0;
	sweep->ncells = sweep->empty_run = 0;
	sweep->used_digests = false;
	sweep->rows = sweep->matches = sweep->pairs = sweep->matching_pairs = 0;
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
		hnswf_prefetch_cell_keys(&sweep->matcher->keys, cell);
	if (position % PAGES_AHEAD != 0)
		return;

	position += KEYS_AHEAD + 1;
	for (int i = 0;
		 i < PAGES_AHEAD && (cell = hnswf_nth_cell(sweep->order, position + i));
		 i++)
		hnswf_prefetch_cell_pages(&sweep->matcher->keys, cell);
}

static void
exclude_by_digests(HnswfSweep *sweep)
{
	HnswfStore *store = sweep->matcher->keys.store;

	for (int plane = 0; plane < hnswf_digested_planes(store); plane++)
	{
		HnswfDigest wanted = hnswf_filter_digest(sweep->matcher->filter, plane);

		if (wanted != HNSWF_ANY_DIGEST)
			hnswf_exclude_cells(store, plane, wanted, sweep->order->ranks);
	}
	hnswf_drop_cells(sweep->order, sweep->ncells);
	sweep->used_digests = true;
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
		sweep->pairs += n * (tested - 1);
		sweep->matching_pairs += (int64) n * (n - 1);

		sweep->empty_run = n > 0 ? 0 : sweep->empty_run + 1;
		if (sweep->empty_run == EMPTY_RUN && !sweep->used_digests)
			exclude_by_digests(sweep);
	}
	hnswf_batch_prefetch(sweep->matcher->keys.store, batch);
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

	hnswf_batch_score(sweep->matcher->keys.store, sweep->query, fetched);
	for (int i = 0; i < fetched->n; i++)
		keep_or_drop(sweep,
					 hnswf_scored(fetched->estimates[i], fetched->nodes[i]));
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

	if (next == 0 ||
		hnswf_meta(sweep->matcher->keys.store)->metric == HNSWF_INNER_PRODUCT)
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
may_stop(HnswfSweep *sweep, double patience)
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

/* Is it out of cells that could match, with as many rows kept as wanted? */
static bool
is_complete(HnswfSweep *sweep)
{
	return next_cell(sweep) == 0 && hnswf_pool_is_full(&sweep->found) &&
		   sweep->found.bound <= sweep->ceiling;
}

bool
hnswf_sweep_advance(HnswfSweep *sweep, int wanted, double patience,
					int max_rows)
{
	hnswf_pool_resize(&sweep->found, wanted);
	if (sweep->found.bound > sweep->ceiling)
		return false;
	while (!may_stop(sweep, patience))
	{
		if (next_cell(sweep) == 0 || sweep->found.all.n >= max_rows)
			return false;
		step(sweep);
	}
	return true;
}

/*
 * The chance that another row of a match's cell matches too.  That is the plain
 * selectivity if matches are scattered, and more if they are clustered.
 */
static double
density(const HnswfSweep *sweep)
{
	return Max((sweep->matches + 1.0) / (sweep->rows + 1.0),
			   sweep->matching_pairs / (sweep->pairs + 1.0));
}

const HnswfPool *
hnswf_sweep_results(const HnswfSweep *sweep)
{
	return &sweep->found;
}

void *
hnswf_sweep_start(HnswfSearchContext *context)
{
	HnswfSweep *sweep = hnswf_sweep_create(context->matcher, context->query);

	sweep->context = context;
	return sweep;
}

int
hnswf_sweep_nearest_cells(void *state, uint32 *cells, int max)
{
	HnswfSweep *sweep = state;
	int n = 0;

	while (n < max && (cells[n] = hnswf_nth_cell(sweep->order, n)) != 0)
		n++;
	return n;
}

/* From now on, drops the rows beyond the n-th nearest of those it has. */
static void
lower_ceiling(HnswfSweep *sweep, int n)
{
	const HnswfQueue *all = &sweep->found.all;
	HnswfNearest nearest;

	hnswf_queue_init(&nearest.queue, 2 * n);
	hnswf_nearest_reset(&nearest, n);
	for (int i = 0; i < all->n; i++)
		hnswf_nearest_add(&nearest, all->items[i]);
	hnswf_nearest_trim(&nearest);
	sweep->ceiling = Min(sweep->ceiling, nearest.ceiling);
	pfree(nearest.queue.items);
}

/* A long sweep goes on to keep only the rows that a later stage may want. */
static bool
advance_within_memory(HnswfSweep *sweep, int wanted, double patience)
{
	int max_rows = (int) (Min(sweep->context->memory, MaxAllocSize) /
						  (4 * sizeof(HnswfScored)));
	int many = (int) Min(max_rows / 8, (int64) LONG_SWEEP * wanted);
	int reserve = many / RESERVE_FRACTION;

	for (int kept = many;
		 HNSWF_MAX_INDISTINCT * wanted <= reserve && kept <= max_rows / 2;
		 kept *= 2)
	{
		if (sweep->found.all.n >= kept)
			continue;
		if (hnswf_sweep_advance(sweep, wanted, patience, kept))
			return true;
		if (sweep->found.all.n < kept ||
			hnswf_last_indistinct(sweep->context, &sweep->found))
			break;
		lower_ceiling(sweep, reserve);
	}
	return hnswf_sweep_advance(sweep, wanted, patience, max_rows);
}

/*
 * The rows to wait for depend on the observed selectivity, which the sweep has
 * just changed, so repeat until they agree.  It must also go well past the last
 * row that the codes cannot tell from the results.
 */
HnswfRunResult
hnswf_sweep_run(void *state, const HnswfPool **found)
{
	HnswfSweep *sweep = state;
	HnswfSearchContext *context = sweep->context;
	int wanted = (int) context->estimate.wanted;
	double patience = 0;

	*found = &sweep->found;
	while (advance_within_memory(sweep, wanted, patience))
	{
		HnswfWorkRequest request = {context->estimate.target_recall, wanted,
									density(sweep)};
		double needed =
			hnswf_estimate_work(hnswf_meta(hnswf_search_store(context)),
								HNSWF_SWEEP, &request)
				.effort;

		if (needed > patience * 1.1)
		{
			patience = needed;
			continue;
		}
		sweep->at_least = 2 * hnswf_last_indistinct(context, *found);
		if (sweep->found.all.n >= sweep->at_least)
			return HNSWF_RUN_DONE;
	}
	return is_complete(sweep) ? HNSWF_RUN_DONE : HNSWF_RUN_FAILED;
}
