/*
 * walk.c
 *	  The strategies that walk the graph, and when they stop.
 */
#include "postgres.h"

#include "search/precision.h"
#include "search/walk.h"

/* Steps before the first pause; later runs are half as long as all before. */
#define FIRST_RUN_STEPS 32

typedef struct Walk
{
	HnswfSearchContext *context;
	HnswfBeam *beam;
	HnswfNode start;
	bool seeded;
	HnswfGoal goal;
} Walk;

/* A subgraph's nodes are too sparse for the last layer to get any nearer. */
HnswfNode
hnswf_descend_for_walk(HnswfBeam *beam, const HnswfQuery *query,
					   const HnswfWalkRules *rules)
{
	HnswfNode start = rules != NULL && rules->in_subgraph
						  ? hnswf_beam_descend(beam, query, 1)
						  : HNSWF_NO_NODE;

	return start != HNSWF_NO_NODE ? start : hnswf_beam_descend(beam, query, 0);
}

void
hnswf_seed_walk(HnswfBeam *beam, const HnswfQuery *query, HnswfMatcher *matcher,
				const HnswfWalkRules *rules, const HnswfWalkOptions *options,
				HnswfNode start)
{
	HnswfPolicy policy = {0};
	HnswfLinks seeds;
	int layer = 0;

	if (rules->policy != NULL && !hnswf_matches_everything(matcher))
		policy = rules->policy(matcher, options);
	seeds.nodes[0] = start;
	seeds.n = start != HNSWF_NO_NODE;
	if (rules->in_subgraph)
	{
		layer = HNSWF_LINKED_LAYER(options->subgraph.column);
		hnswf_subgraph_seeds(beam->store, query, options->subgraph, start,
							 options->hidden, &seeds);
	}

	hnswf_beam_start(beam, query, layer, &policy);
	if (options->hidden != HNSWF_NO_NODE)
		hnswf_nodeset_add(&beam->visited, options->hidden);
	hnswf_beam_seed(beam, seeds.nodes, seeds.n);
}

/* The strategy may yet change, so the walk is seeded only when it first runs.
 */
void *
hnswf_walk_start(HnswfSearchContext *context)
{
	Walk *walk = palloc0(sizeof(Walk));

	walk->context = context;
	walk->beam = hnswf_beam_create(hnswf_search_store(context));
	walk->start = hnswf_descend_for_walk(walk->beam, context->query,
										 context->strategy->walk);
	walk->goal.width = context->settings.ef_search;
	return walk;
}

int
hnswf_walk_nearest_cells(void *state, uint32 *cells, int max)
{
	const Walk *walk = state;
	const HnswfQueue *nearest = &walk->beam->distinct.best;
	int n = walk->start != HNSWF_NO_NODE ? Min(nearest->n, max) : 0;

	Assert(!walk->seeded);
	for (int i = 0; i < n; i++)
		cells[i] = hnswf_node_cell(hnswf_scored_node(~nearest->items[i]));
	return n;
}

static void
seed(Walk *walk)
{
	HnswfSearchContext *context = walk->context;
	HnswfWalkOptions options = {context->settings.acorn_expansion,
								context->estimate.selectivity,
								context->subgraph};

	hnswf_seed_walk(walk->beam, context->query, context->matcher,
					context->strategy->walk, &options, walk->start);
	walk->seeded = true;
}

/* The selectivity of the filter among the nodes that the walk can reach. */
static double *
pass_rate(HnswfSearchContext *context)
{
	return context->strategy->walk->in_subgraph
			   ? &context->estimate.within_subgraph
			   : &context->estimate.nearby;
}

static void
observe_pass_rate(Walk *walk)
{
	const HnswfBeam *beam = walk->beam;
	double *rate = pass_rate(walk->context);

	/* The earlier estimate weighs as much as one match. */
	if (walk->context->strategy->walk->samples_filter)
		*rate = (beam->found.all.n + 1) / ((double) beam->reached + 1 / *rate);
}

static double
effort_needed(HnswfSearchContext *context)
{
	const HnswfFilterEstimate *estimate = &context->estimate;
	HnswfWorkRequest request = {estimate->target_recall, estimate->wanted,
								*pass_rate(context), estimate->linked_column};

	return hnswf_estimate_work(hnswf_meta(hnswf_search_store(context)),
							   context->strategy->strategy, &request)
		.effort;
}

/*
 * The effort depends on the pass rate, which the walk has just revised, and the
 * beam must reach every node that could be a result.  Returns whether either
 * calls for more steps.
 */
static bool
revise_goal(Walk *walk)
{
	HnswfGoal *goal = &walk->goal;

	if (goal->width > 0)
		return false;
	goal->at_least = hnswf_error_bound(walk->context, &walk->beam->found);
	return hnswf_beam_next(walk->beam) < goal->at_least ||
		   effort_needed(walk->context) > goal->effort * 1.1;
}

HnswfRunResult
hnswf_walk_run(void *state, const HnswfPool **found)
{
	Walk *walk = state;
	HnswfSearchContext *context = walk->context;
	HnswfBeam *beam = walk->beam;
	bool forced = hnswf_strategy_is_forced(context);
	HnswfBeamState result;

	if (!walk->seeded)
		seed(walk);
	walk->goal.wanted = (int) context->estimate.wanted;
	walk->goal.effort = effort_needed(context);
	result = hnswf_beam_run(beam, &walk->goal,
							Max(beam->reached / 2, FIRST_RUN_STEPS));
	observe_pass_rate(walk);
	*found = &beam->found;

	if (result == HNSWF_BEAM_EXHAUSTED)
		return forced && hnswf_pool_is_full(*found) ? HNSWF_RUN_DONE
													: HNSWF_RUN_FAILED;
	if (result == HNSWF_BEAM_DONE && !revise_goal(walk))
		return forced || hnswf_last_indistinct(context, *found) == 0
				   ? HNSWF_RUN_DONE
				   : HNSWF_RUN_FAILED;
	return hnswf_beam_memory(beam) > context->memory / 2 ? HNSWF_RUN_FAILED
														 : HNSWF_RUN_PAUSED;
}
