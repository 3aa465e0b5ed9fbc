/*
 * beam.c
 *	  Best-first search of one layer.  See beam.h.
 *
 * Most scored nodes are never reached, so they do not each enter the frontier.
 * A batch of them is kept together, and only its nearest is in the heap.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "graph/beam.h"
#include "graph/nearest.h"

/* A purely greedy descent too often ends in the wrong cluster. */
#define DESCENT_WIDTH 3

/* While reads are slow, the pages of so many steps are read together. */
#define STEPS_AHEAD 8

HnswfBeam *
hnswf_beam_create(HnswfStore *store)
{
	HnswfBeam *beam = palloc(sizeof(HnswfBeam));

	beam->store = store;
	beam->estimates_tie = hnswf_metric_has_ties(hnswf_meta(store)->metric);
	hnswf_pool_init(&beam->found);
	hnswf_pool_init(&beam->distinct);
	hnswf_nodeset_init(&beam->visited);
	hnswf_queue_init(&beam->scored, 4096);
	hnswf_queue_init(&beam->frontier, 256);
	hnswf_queue_init(&beam->deferred, 8);
	return beam;
}

void
hnswf_beam_start(HnswfBeam *beam, const HnswfQuery *query, int layer,
				 const HnswfPolicy *policy)
{
	beam->query = query;
	beam->layer = layer;
	beam->policy = policy ? *policy : (HnswfPolicy){0};
	beam->reached = 0;
	beam->farthest = 0;
	hnswf_pool_clear(&beam->found);
	hnswf_pool_clear(&beam->distinct);
	hnswf_nodeset_reset(&beam->visited, hnswf_cell_count(beam->store));
	beam->scored.n = beam->frontier.n = beam->deferred.n = 0;
	memset(beam->ties, 0, sizeof(beam->ties));
}

/*
 * Brings the nearest of a batch's remaining nodes to "position", and returns
 * its frontier item.  The batch must not be used up.
 */
static inline HnswfScored
promote_nearest(HnswfBeam *beam, uint32 position)
{
	HnswfScored *items = &beam->scored.items[position];
	HnswfScored nearest = items[0];

	/* Minimum and maximum compile to no branches. */
	for (int i = 1; items[i] != HNSWF_FARTHEST; i++)
	{
		HnswfScored item = items[i];

		items[i] = Max(item, nearest);
		nearest = Min(item, nearest);
	}
	items[0] = nearest;
	return (uint64) hnswf_scored_order(nearest) << 32 | position;
}

HnswfScored
hnswf_beam_next(const HnswfBeam *beam)
{
	Assert(beam->frontier.n > 0);
	return beam->scored.items[(uint32) beam->frontier.items[0]];
}

static inline void
frontier_advance(HnswfBeam *beam)
{
	uint32 next = (uint32) beam->frontier.items[0] + 1;

	if (beam->scored.items[next] == HNSWF_FARTHEST)
		hnswf_heap_pop(&beam->frontier);
	else
		hnswf_heap_replace(&beam->frontier, 0, promote_nearest(beam, next));
}

/* Scores the prefetched batch and adds it to the frontier. */
static void
score_batch(HnswfBeam *beam)
{
	HnswfBatch *batch = &beam->batch;
	HnswfQueue *scored = &beam->scored;
	uint32 position = scored->n;

	if (batch->n == 0)
		return;
	hnswf_batch_score(beam->store, beam->query, batch);

	hnswf_queue_reserve(scored, batch->n + 1);
	for (int i = 0; i < batch->n; i++)
		scored->items[position + i] =
			hnswf_scored(batch->estimates[i], batch->nodes[i]);
	scored->items[position + batch->n] = HNSWF_FARTHEST;
	scored->n += batch->n + 1;
	hnswf_heap_push(&beam->frontier, promote_nearest(beam, position));
}

/*
 * Looking up many nodes before marking any lets the CPU overlap the lookups,
 * which it will not do across stores to addresses that it has yet to learn.
 */
static void
fill_batch(HnswfBeam *beam, const HnswfNode *nodes, int n)
{
	beam->batch.n = 0;
	for (int first = 0; first < n; first += 64)
	{
		uint64 fresh = hnswf_nodeset_lacks(&beam->visited, nodes + first,
										   Min(n - first, 64));

		for (; fresh != 0; fresh &= fresh - 1)
			hnswf_beam_propose(beam,
							   nodes[first + pg_rightmost_one_pos64(fresh)]);
	}
	hnswf_batch_prefetch(beam->store, &beam->batch);
}

void
hnswf_beam_seed(HnswfBeam *beam, const HnswfNode *seeds, int n)
{
	fill_batch(beam, seeds, n);
	score_batch(beam);
}

static void
gather(HnswfBeam *beam, HnswfNode node)
{
	HnswfLinks links;

	if (beam->policy.gather != NULL)
	{
		beam->batch.n = 0;
		beam->policy.gather(beam->policy.arg, beam, node);
		hnswf_batch_prefetch(beam->store, &beam->batch);
		return;
	}
	hnswf_unlocked_links(beam->store, node, beam->layer, &links);
	fill_batch(beam, links.nodes, links.n);
}

/*
 * Prefetches for the frontier's nearest node, which is next unless the batch
 * that is being fetched has a nearer one.
 */
static void
prefetch_next(HnswfBeam *beam)
{
	HnswfNode next;

	if (beam->frontier.n == 0)
		return;
	next = hnswf_scored_node(hnswf_beam_next(beam));
	hnswf_prefetch_links(beam->store, next, beam->layer);
	if (beam->policy.expect != NULL)
		beam->policy.expect(beam->policy.arg, next);
}

/* Prefetches the node's list, or if that is there, its neighbors' codes. */
static void
prefetch_step(HnswfBeam *beam, HnswfNode node)
{
	HnswfStore *store = beam->store;
	HnswfLinks links;

	hnswf_prefetch_links(store, node, beam->layer);
	if (beam->policy.expect != NULL)
		beam->policy.expect(beam->policy.arg, node);
	if (beam->policy.gather != NULL ||
		!hnswf_links_seem_cached(store, node, beam->layer))
		return;

	hnswf_unlocked_links(store, node, beam->layer, &links);
	hnswf_work(store)->lists--;
	for (int i = 0; i < links.n; i++)
		if (!hnswf_nodeset_contains(&beam->visited, links.nodes[i]))
			hnswf_prefetch(store, hnswf_node_code_place(store, links.nodes[i]),
						   0);
}

/* The nearest nodes are mostly in the batches at the top of the heap. */
static pg_noinline void
look_ahead(HnswfBeam *beam)
{
	HnswfScored items[2 * STEPS_AHEAD];
	HnswfNearest nearest = {{items, 0, lengthof(items)}};

	hnswf_nearest_reset(&nearest, STEPS_AHEAD);
	for (int i = 0; i < Min(beam->frontier.n, 2 * STEPS_AHEAD); i++)
		for (const HnswfScored *item =
				 &beam->scored.items[(uint32) beam->frontier.items[i]];
			 *item != HNSWF_FARTHEST; item++)
			hnswf_nearest_add(&nearest, *item);
	hnswf_nearest_trim(&nearest);

	for (int i = 0; i < nearest.queue.n; i++)
		prefetch_step(beam, hnswf_scored_node(items[i]));
}

/*
 * A copy's neighbors are those of the first copy, and the next copy.  So they
 * are worth scoring only while the copies are among the results.
 */
static bool
copy_is_result(const HnswfBeam *beam, HnswfScored copy)
{
	return hnswf_scored_order(copy) < hnswf_scored_order(beam->found.bound);
}

/* The same for copies, and seldom for other nodes. */
static inline uint32
copy_mark(HnswfBeam *beam, HnswfScored scored)
{
	uint32 mark = hnswf_scored_order(scored);

	if (beam->estimates_tie)
		mark ^= hnswf_unlocked_code(beam->store, hnswf_scored_node(scored))
					->fingerprint;
	return mark;
}

/* Visits the nearest node of the frontier. */
static void
step(HnswfBeam *beam)
{
	HnswfScored nearest = hnswf_beam_next(beam);
	HnswfNode node = hnswf_scored_node(nearest);
	uint32 mark = copy_mark(beam, nearest);
	uint32 *tie = &beam->ties[(mark * 0x9E3779B1) >> 24];
	bool is_copy = *tie == mark;

	if (hnswf_reads_ahead(beam->store))
		look_ahead(beam);

	/* The bookkeeping goes between the prefetch and the scoring. */
	if (!is_copy || copy_is_result(beam, nearest))
		gather(beam, node);
	else
	{
		beam->batch.n = 0;
		hnswf_queue_append(&beam->deferred, nearest);
	}
	frontier_advance(beam);
	if (hnswf_reads_ahead(beam->store))
		look_ahead(beam);
	else
		prefetch_next(beam);

	beam->reached++;
	if (beam->policy.admits == NULL ||
		beam->policy.admits(beam->policy.arg, node))
	{
		hnswf_pool_add(&beam->found, nearest);
		if (!is_copy)
			hnswf_pool_add(&beam->distinct, nearest);
		*tie = mark;
	}
	score_batch(beam);
}

static void
resume_deferred(HnswfBeam *beam)
{
	HnswfQueue *deferred = &beam->deferred;

	for (int i = deferred->n - 1; i >= 0; i--)
	{
		if (!copy_is_result(beam, deferred->items[i]))
			continue;
		gather(beam, hnswf_scored_node(deferred->items[i]));
		score_batch(beam);
		deferred->items[i] = deferred->items[--deferred->n];
	}
}

static inline bool
goal_is_reached(HnswfBeam *beam, const HnswfGoal *goal)
{
	HnswfScored next = hnswf_beam_next(beam);

	if (beam->reached < goal->steps)
	{
		beam->farthest = Max(beam->farthest, next);
		return false;
	}
	return next >= Max(goal->at_least, beam->farthest) &&
		   next > (goal->width > 0 ? beam->distinct.bound : beam->found.bound);
}

HnswfBeamState
hnswf_beam_run(HnswfBeam *beam, const HnswfGoal *goal, int64 steps)
{
	hnswf_pool_resize(&beam->found, goal->wanted);
	if (goal->width > 0)
		hnswf_pool_resize(&beam->distinct, Max(goal->width, goal->wanted));
	resume_deferred(beam);

	while (beam->frontier.n > 0)
	{
		if (goal_is_reached(beam, goal))
			return HNSWF_BEAM_DONE;
		if (steps-- <= 0)
			return HNSWF_BEAM_PAUSED;
		CHECK_FOR_INTERRUPTS();
		step(beam);
	}
	return HNSWF_BEAM_EXHAUSTED;
}

HnswfNode
hnswf_beam_descend(HnswfBeam *beam, const HnswfQuery *query, int layer)
{
	static const HnswfGoal goal = {.wanted = 1, .width = DESCENT_WIDTH};
	HnswfNode node = hnswf_meta(beam->store)->entry;

	if (!hnswf_node_exists(beam->store, node) || hnswf_node_level(node) < layer)
		return HNSWF_NO_NODE;

	for (int above = hnswf_node_level(node); above > layer; above--)
	{
		hnswf_beam_start(beam, query, above, NULL);
		hnswf_beam_seed(beam, &node, 1);
		hnswf_beam_run(beam, &goal, PG_INT64_MAX);
		node = hnswf_scored_node(beam->found.bound);
	}
	return node;
}

Size
hnswf_beam_memory(const HnswfBeam *beam)
{
	return hnswf_pool_memory(&beam->found) +
		   hnswf_pool_memory(&beam->distinct) +
		   hnswf_nodeset_memory(&beam->visited) +
		   sizeof(HnswfScored) *
			   ((Size) beam->scored.capacity + beam->frontier.capacity);
}
