/*
 * acorn.c
 *	  Walks that test a neighbor before they score it: acorn and fused.
 *
 * acorn is ACORN-1 (Patel et al., 2024).  A failing neighbor is a "bridge": its
 * own neighbors are tested in its place.  fused scores a few bridges instead.
 * Both ask about many nodes of a cell, so they test whole cells and remember.
 */
#include "postgres.h"

#include <math.h>

#include "search/acorn.h"

/* Bridges that one step of acorn may queue. */
#define MAX_BRIDGES 1024

/* Bridges whose lists are fetched ahead of their turn. */
#define BRIDGE_LOOKAHEAD 6

/* Lists that one step may read under the "budget" expansion. */
#define BRIDGE_BUDGET 8

typedef struct Router
{
	HnswfMatcher *matcher;
	HnswfAcornExpansion expansion;
	int quota; /* nodes that a step of acorn or fused aims to score */
	HnswfNodeSet matches; /* complete for each cell that it has touched */
	int nbridges;
	HnswfNode bridges[MAX_BRIDGES];
} Router;

static pg_noinline HnswfSlotMask *
match_cell(Router *router, uint32 cell)
{
	HnswfMatcher *matcher = router->matcher;
	HnswfSlotMask *mask = hnswf_nodeset_mask(&router->matches, cell);

	*mask = hnswf_match_slots(matcher, cell,
							  hnswf_cell_block(matcher->keys.store, cell));
	return mask;
}

static inline bool
is_match(Router *router, HnswfNode node)
{
	uint32 cell = hnswf_node_cell(node);
	const HnswfSlotMask *mask = hnswf_nodeset_find(&router->matches, cell);

	if (unlikely(mask == NULL))
		mask = match_cell(router, cell);
	return hnswf_mask_test(mask, hnswf_node_slot(node));
}

static bool
admits(void *arg, HnswfNode node)
{
	return is_match(arg, node);
}

/*
 * Proposes the node's matching neighbors, and returns how many there are,
 * visited or not.  The others join the bridges, if "keep_failing".
 */
static int
propose_matches(Router *router, HnswfBeam *beam, HnswfNode node,
				bool keep_failing)
{
	HnswfLinks links;
	int matches = 0;

	hnswf_unlocked_links(beam->store, node, beam->layer, &links);
	for (int i = 0; i < links.n && beam->batch.n < HNSWF_BATCH_SIZE; i++)
	{
		HnswfNode neighbor = links.nodes[i];

		if (is_match(router, neighbor))
		{
			hnswf_beam_propose(beam, neighbor);
			matches++;
		}
		else if (keep_failing && router->nbridges < MAX_BRIDGES)
			router->bridges[router->nbridges++] = neighbor;
	}
	return matches;
}

static bool
should_cross(const Router *router, int matches, int crossed)
{
	switch (router->expansion)
	{
		case HNSWF_ACORN_EAGER:
			return true;
		case HNSWF_ACORN_BUDGET:
			return matches < router->quota && crossed < BRIDGE_BUDGET;
		default:
			return matches < router->quota;
	}
}

/*
 * Crosses bridges breadth first.  Lists begin with their nearest neighbors, so
 * those go first.  A bridge counts as visited once it has been crossed.
 */
static void
acorn_gather(void *arg, HnswfBeam *beam, HnswfNode node)
{
	Router *router = arg;
	bool further_hops = router->expansion != HNSWF_ACORN_EAGER;
	int crossed = 0;
	int fetched = 0;
	int matches;

	router->nbridges = 0;
	matches = propose_matches(router, beam, node, true);

	for (int i = 0;
		 i < router->nbridges && should_cross(router, matches, crossed); i++)
	{
		for (; fetched < Min(router->nbridges, i + BRIDGE_LOOKAHEAD); fetched++)
			hnswf_prefetch_links(beam->store, router->bridges[fetched],
								 beam->layer);

		if (hnswf_nodeset_add(&beam->visited, router->bridges[i]))
		{
			matches +=
				propose_matches(router, beam, router->bridges[i], further_hops);
			crossed++;
		}
	}
}

static void
fused_gather(void *arg, HnswfBeam *beam, HnswfNode node)
{
	Router *router = arg;

	router->nbridges = 0;
	propose_matches(router, beam, node, true);
	for (int i = 0; i < router->nbridges && beam->batch.n < router->quota; i++)
		hnswf_beam_propose(beam, router->bridges[i]);
}

static Router *
create_router(HnswfMatcher *matcher, const HnswfWalkOptions *options, int quota)
{
	Router *router = palloc(sizeof(Router));

	router->matcher = matcher;
	router->expansion = options->expansion;
	router->quota = quota;
	hnswf_nodeset_init(&router->matches);
	hnswf_nodeset_reset(&router->matches,
						hnswf_cell_count(matcher->keys.store));
	return router;
}

static HnswfPolicy
acorn_policy(HnswfMatcher *matcher, const HnswfWalkOptions *options)
{
	int degree = hnswf_layer_degree(matcher->keys.store, 0);

	return (HnswfPolicy){acorn_gather, admits, NULL,
						 create_router(matcher, options, degree / 2)};
}

/* A step scores the matches that it can expect, and a few more. */
static HnswfPolicy
fused_policy(HnswfMatcher *matcher, const HnswfWalkOptions *options)
{
	int degree = hnswf_layer_degree(matcher->keys.store, 0);
	int quota = Min(
		Max((int) rint(degree * options->selectivity) + degree / 8, 3), degree);

	return (HnswfPolicy){fused_gather, admits, NULL,
						 create_router(matcher, options, quota)};
}

const HnswfWalkRules hnswf_acorn_rules = {.policy = acorn_policy};
const HnswfWalkRules hnswf_fused_rules = {.policy = fused_policy};
