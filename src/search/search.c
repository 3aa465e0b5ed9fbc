/*
 * search.c
 *	  The stream of candidates that an ordered scan reranks.  See search.h.
 */
#include "postgres.h"

#include <math.h>

#include "graph/nearest.h"
#include "graph/select.h"
#include "search/approximate.h"
#include "search/exact.h"
#include "search/precision.h"
#include "search/search.h"
#include "store/codes.h"
#include "store/slots.h"

/* The n least items of a heap are sought among the first so many times n. */
#define HEAP_TOP 16

struct HnswfSearch
{
	MemoryContext context;
	HnswfMatcher *matcher;
	const HnswfQuery *query;
	Size memory;

	/* NULL in an exact search. */
	HnswfApproximateSearch *approximate;
	int64 stage; /* rows that it has searched for so far */
	const HnswfPool *pool;
	int ndrawn;			/* from that pool */
	HnswfQueue waiting; /* drawn, but too far to be results yet */
	HnswfQueue ready;	/* a heap */
	HnswfNodeSet taken;

	/* Takes over from the approximate search, if it gets that far. */
	HnswfExact *exact;

	bool has_candidate;
	HnswfScored scored;
	HnswfCandidate candidate;
	HnswfCode *last_code;
};

HnswfSearch *
hnswf_search_create(HnswfMatcher *matcher, const HnswfQuery *query,
					double selectivity, const HnswfSettings *settings,
					Size memory)
{
	HnswfSearch *search = palloc0(sizeof(HnswfSearch));

	search->context = CurrentMemoryContext;
	search->matcher = matcher;
	search->query = query;
	search->memory = memory;
	search->candidate.may_tie =
		hnswf_metric_has_ties(hnswf_meta(matcher->keys.store)->metric);
	if (settings == NULL)
	{
		search->exact = hnswf_exact_create(matcher, query, true, NULL, memory);
		return search;
	}

	search->approximate =
		hnswf_approximate_create(matcher, query, selectivity, settings, memory);
	hnswf_queue_init(&search->waiting, 256);
	hnswf_queue_init(&search->ready, 64);
	hnswf_nodeset_init(&search->taken);
	hnswf_nodeset_reset(&search->taken, hnswf_cell_count(matcher->keys.store));
	search->last_code = palloc0(hnswf_code_bytes(matcher->keys.store));
	return search;
}

void
hnswf_search_set_limit(HnswfSearch *search, double distance)
{
	if (search->exact != NULL)
		hnswf_exact_set_limit(search->exact, distance);
}

double
hnswf_search_rows_within(const HnswfSearch *search)
{
	return search->exact ? hnswf_exact_rows_within(search->exact) : NAN;
}

/* Stages end at round numbers, as LIMITs do. */
static int64
stage_for(int64 n)
{
	static const int steps[] = {10, 15, 20, 30, 50, 70};

	for (int64 scale = 1;; scale *= 10)
		for (int i = 0; i < lengthof(steps); i++)
			if (steps[i] * scale >= n)
				return steps[i] * scale;
}

/* Makes ready whatever could turn out to be among the pool's best. */
static void
draw_from(HnswfSearch *search, const HnswfPool *pool)
{
	HnswfStore *store = search->matcher->keys.store;
	HnswfQueue *waiting = &search->waiting;
	float edge =
		hnswf_scored_estimate(pool->bound) +
		2 * hnswf_likely_margin(&search->approximate->context, pool->bound);
	HnswfScored last =
		isnan(edge) ? HNSWF_FARTHEST : Max(pool->bound, hnswf_scored(edge, 0));
	int fresh;
	int kept = 0;

	/* A new strategy finds again what the old one had. */
	if (pool != search->pool)
		search->ndrawn = waiting->n = search->ready.n = 0;
	search->pool = pool;

	fresh = pool->all.n - search->ndrawn;
	hnswf_queue_reserve(waiting, fresh);
	memcpy(waiting->items + waiting->n, pool->all.items + search->ndrawn,
		   sizeof(HnswfScored) * fresh);
	waiting->n += fresh;
	search->ndrawn += fresh;

	for (int i = 0; i < waiting->n; i++)
	{
		HnswfScored item = waiting->items[i];

		if (item > last)
			waiting->items[kept++] = item;
		else if (!hnswf_nodeset_contains(&search->taken,
										 hnswf_scored_node(item)))
		{
			hnswf_heap_push(&search->ready, item);
			hnswf_prefetch_tid(store, hnswf_scored_node(item));
		}
	}
	waiting->n = kept;
}

void
hnswf_search_require(HnswfSearch *search, int64 n)
{
	MemoryContext caller;
	const HnswfPool *pool;

	if (n <= search->stage || search->exact != NULL)
		return;

	caller = MemoryContextSwitchTo(search->context);
	if (search->has_candidate)
		hnswf_heap_push(&search->ready, search->scored);
	search->has_candidate = false;

	/* The search runs out of memory long before an int would. */
	search->stage = stage_for(n);
	pool = hnswf_approximate_run(search->approximate, (int) search->stage);
	if (pool != NULL)
		draw_from(search, pool);
	else
		search->exact =
			hnswf_exact_create(search->matcher, search->query, false,
							   &search->taken, search->memory / 2);
	MemoryContextSwitchTo(caller);
}

bool
hnswf_search_go_on(HnswfSearch *search)
{
	if (search->exact != NULL)
		return false;
	hnswf_search_require(search, search->stage + 1);
	return true;
}

static void
describe_candidate(HnswfSearch *search)
{
	HnswfStore *store = search->matcher->keys.store;
	HnswfCandidate *candidate = &search->candidate;
	float bound = hnswf_scored_estimate(search->scored);

	candidate->node = hnswf_scored_node(search->scored);
	if (search->approximate != NULL)
	{
		candidate->is_copy =
			hnswf_is_copy(store, candidate->node, search->last_code);
		bound -=
			hnswf_likely_margin(&search->approximate->context, search->scored);
	}

	/* With an infinite margin the distance may be NaN, so give no bound. */
	candidate->lower_bound = bound > -INFINITY
								 ? hnswf_operator_bound(search->query, bound)
								 : -INFINITY;
}

const HnswfCandidate *
hnswf_search_peek(HnswfSearch *search)
{
	if (search->has_candidate)
		return &search->candidate;

	if (search->exact != NULL)
		search->scored = hnswf_exact_next(search->exact);
	else
		search->scored = search->ready.n > 0 ? hnswf_heap_pop(&search->ready)
											 : HNSWF_FARTHEST;
	if (search->scored == HNSWF_FARTHEST)
		return NULL;

	describe_candidate(search);
	search->has_candidate = true;
	return &search->candidate;
}

bool
hnswf_search_take(HnswfSearch *search, ItemPointer tid)
{
	HnswfStore *store = search->matcher->keys.store;
	HnswfNode node = search->candidate.node;

	Assert(search->has_candidate);
	search->has_candidate = false;
	if (search->approximate == NULL)
		return hnswf_live_tid(store, node, tid);

	memcpy(search->last_code, hnswf_unlocked_code(store, node),
		   hnswf_code_bytes(store));

	/*
	 * The test takes no lock and may be wrong, so a node that fails it is left
	 * for the last pass.
	 */
	if (search->approximate->context.strategy->ignores_filter &&
		!hnswf_match_node(search->matcher, node))
		return false;
	if (search->exact == NULL)
		hnswf_nodeset_add(&search->taken, node);
	return hnswf_live_tid(store, node, tid);
}

int
hnswf_search_upcoming(HnswfSearch *search, double limit, ItemPointerData *tids,
					  int max)
{
	HnswfStore *store = search->matcher->keys.store;
	const HnswfQueue *heap =
		search->exact ? hnswf_exact_upcoming(search->exact) : &search->ready;
	HnswfNearest nearest;
	HnswfQueue *rows = &nearest.queue;
	int n = 0;

	Assert(search->has_candidate);
	hnswf_queue_init(rows, 2 * max);
	hnswf_nearest_reset(&nearest, max);
	hnswf_nearest_add(&nearest, search->scored);
	for (int i = 0; i < Min(heap->n, HEAP_TOP * max); i++)
		if (!(hnswf_operator_bound(search->query, hnswf_scored_estimate(
													  heap->items[i])) > limit))
			hnswf_nearest_add(&nearest, heap->items[i]);
	hnswf_nearest_trim(&nearest);

	for (int i = 0; i < rows->n; i++)
		hnswf_prefetch_tid(store, hnswf_scored_node(rows->items[i]));
	for (int i = 0; i < rows->n; i++)
		n += hnswf_live_tid(store, hnswf_scored_node(rows->items[i]), &tids[n]);
	pfree(rows->items);
	return n;
}

HnswfStrategy
hnswf_search_first_strategy(const HnswfSearch *search)
{
	return search->approximate ? search->approximate->first_strategy
							   : HNSWF_EXACT;
}

HnswfStrategy
hnswf_search_strategy(const HnswfSearch *search)
{
	return search->approximate ? search->approximate->context.strategy->strategy
							   : HNSWF_EXACT;
}
