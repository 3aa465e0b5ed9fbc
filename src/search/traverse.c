/*
 * traverse.c
 *	  The filtered graph traversals, as policies of the beam.
 *
 * gate		scores every neighbor, and admits the matches to the results.
 * acorn	scores only matches, and crosses failing neighbors to find more
 *			(ACORN-1; Patel et al., 2024).
 * fused	scores the matches, and a few failing neighbors to route by.
 * linked	is gate within the subgraph of one value of a linked column.
 * post		ignores the filter, which its caller applies to the results.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "search/cellorder.h"
#include "search/traverse.h"

/* Bridges that one step of acorn may queue. */
#define MAX_BRIDGES 1024

/* Bridges whose lists are fetched ahead of their turn. */
#define BRIDGE_LOOKAHEAD 6

/* Lists that one step may read under the "budget" expansion. */
#define BRIDGE_BUDGET 8

#define MIN_SEEDS 4

typedef struct Traversal
{
	HnswfMatcher *matcher;
	HnswfAcornExpansion expansion;
	int quota; /* nodes that a step of acorn or fused aims to score */
	HnswfNodeSet matches; /* complete for each cell that it has touched */
	int nbridges;
	HnswfNode bridges[MAX_BRIDGES];
} Traversal;

/* gate asks about few nodes of each cell, so it tests them one by one. */

static bool
gate_admits(void *arg, HnswfNode node)
{
	return hnswf_match_node(arg, node);
}

static void
gate_expect(void *arg, HnswfNode node)
{
	hnswf_prefetch_node_keys(arg, node);
}

/* acorn and fused ask about many, so they test whole cells and remember. */

static pg_noinline HnswfSlotMask *
match_cell(Traversal *traversal, uint32 cell)
{
	HnswfMatcher *matcher = traversal->matcher;
	HnswfSlotMask *mask = hnswf_nodeset_mask(&traversal->matches, cell);

	*mask = hnswf_match_slots(matcher, cell, matcher->store->cells[cell].first);
	return mask;
}

static inline bool
is_match(Traversal *traversal, HnswfNode node)
{
	uint32 cell = hnswf_node_cell(node);
	const HnswfSlotMask *mask = hnswf_nodeset_find(&traversal->matches, cell);

	if (unlikely(mask == NULL))
		mask = match_cell(traversal, cell);
	return hnswf_mask_test(mask, hnswf_node_slot(node));
}

static bool
remembered_admits(void *arg, HnswfNode node)
{
	return is_match(arg, node);
}

/*
 * Proposes the node's matching neighbors, and returns how many there are,
 * visited or not.  The others join the bridges, if "keep_failing".
 */
static int
sort_neighbors(Traversal *traversal, HnswfBeam *beam, HnswfNode node,
			   bool keep_failing)
{
	HnswfLinks links;
	int matches = 0;

	hnswf_peek_links(beam->store, node, beam->layer, &links);
	for (int i = 0; i < links.n && beam->batch.n < HNSWF_BATCH_SIZE; i++)
	{
		HnswfNode neighbor = links.nodes[i];

		if (is_match(traversal, neighbor))
		{
			hnswf_beam_propose(beam, neighbor);
			matches++;
		}
		else if (keep_failing && traversal->nbridges < MAX_BRIDGES)
			traversal->bridges[traversal->nbridges++] = neighbor;
	}
	return matches;
}

static bool
should_cross(const Traversal *traversal, int matches, int crossed)
{
	switch (traversal->expansion)
	{
		case HNSWF_ACORN_EAGER:
			return true;
		case HNSWF_ACORN_BUDGET:
			return matches < traversal->quota && crossed < BRIDGE_BUDGET;
		default:
			return matches < traversal->quota;
	}
}

/*
 * Crosses bridges breadth first.  Lists begin with their nearest neighbors, so
 * those go first.  A bridge counts as visited once it has been crossed.
 */
static void
acorn_gather(void *arg, HnswfBeam *beam, HnswfNode node)
{
	Traversal *traversal = arg;
	bool further_hops = traversal->expansion != HNSWF_ACORN_EAGER;
	int crossed = 0;
	int fetched = 0;
	int matches;

	traversal->nbridges = 0;
	matches = sort_neighbors(traversal, beam, node, true);

	for (int i = 0;
		 i < traversal->nbridges && should_cross(traversal, matches, crossed);
		 i++)
	{
		for (; fetched < Min(traversal->nbridges, i + BRIDGE_LOOKAHEAD);
			 fetched++)
			hnswf_prefetch_links(beam->store, traversal->bridges[fetched],
								 beam->layer);

		if (hnswf_nodeset_add(&beam->visited, traversal->bridges[i]))
		{
			matches += sort_neighbors(traversal, beam, traversal->bridges[i],
									  further_hops);
			crossed++;
		}
	}
}

static void
fused_gather(void *arg, HnswfBeam *beam, HnswfNode node)
{
	Traversal *traversal = arg;

	traversal->nbridges = 0;
	sort_neighbors(traversal, beam, node, true);
	for (int i = 0; i < traversal->nbridges && beam->batch.n < traversal->quota;
		 i++)
		hnswf_beam_propose(beam, traversal->bridges[i]);
}

static Traversal *
create_traversal(HnswfMatcher *matcher, const HnswfRoute *route)
{
	Traversal *traversal = palloc(sizeof(Traversal));
	int degree = matcher->store->layout->degree;

	traversal->matcher = matcher;
	traversal->expansion = route->expansion;
	if (route->strategy == HNSWF_FUSED)
		traversal->quota =
			Min(Max((int) rint(degree * route->selectivity) + degree / 8, 3),
				degree);
	else
		traversal->quota = degree / 2;
	hnswf_nodeset_init(&traversal->matches);
	hnswf_nodeset_reset(&traversal->matches, matcher->store->meta.ncells);
	return traversal;
}

static HnswfPolicy
route_policy(HnswfMatcher *matcher, const HnswfRoute *route)
{
	if (route->strategy == HNSWF_POST || hnswf_matches_everything(matcher))
		return (HnswfPolicy){0};
	if (route->strategy == HNSWF_GATE || route->strategy == HNSWF_LINKED)
		return (HnswfPolicy){NULL, gate_admits, gate_expect, matcher};
	return (HnswfPolicy){
		route->strategy == HNSWF_ACORN ? acorn_gather : fused_gather,
		remembered_admits, NULL, create_traversal(matcher, route)};
}

static void
add_seeds(HnswfMatcher *matcher, uint32 cell, HnswfLinks *seeds)
{
	HnswfNode nodes[HNSWF_MAX_SLOTS];
	int n = hnswf_match_nodes(matcher, cell, nodes);

	for (int i = 0; i < n && seeds->n < matcher->store->layout->degree; i++)
		if (!hnswf_links_contain(seeds, nodes[i]))
			seeds->nodes[seeds->n++] = nodes[i];
}

/* The cells around the landing serve for common values; a sweep for others. */
void
hnswf_subgraph_seeds(HnswfStore *store, const HnswfQuery *query,
					 HnswfSubgraph subgraph, HnswfNode landing,
					 HnswfNode except, HnswfLinks *seeds)
{
	HnswfMatcher matcher =
		hnswf_key_matcher(store, subgraph.column, subgraph.key);
	HnswfCellOrder *order;
	uint32 cell;

	matcher.hidden = except;
	seeds->n = 0;
	if (landing != HNSWF_NO_NODE)
	{
		HnswfLinks around;

		add_seeds(&matcher, hnswf_node_cell(landing), seeds);
		hnswf_peek_links(store, landing, 0, &around);
		for (int i = 0; i < around.n && seeds->n < MIN_SEEDS; i++)
			if (hnswf_node_cell(around.nodes[i]) != hnswf_node_cell(landing))
				add_seeds(&matcher, hnswf_node_cell(around.nodes[i]), seeds);
	}
	if (seeds->n > 0)
		return;

	order = hnswf_cell_order(store, query);
	for (uint32 i = 0; seeds->n == 0 && (cell = hnswf_nth_cell(order, i)); i++)
	{
		CHECK_FOR_INTERRUPTS();
		add_seeds(&matcher, cell, seeds);
	}
	hnswf_cell_order_free(order);
}

/* A subgraph's nodes are too sparse for the last layer to get any nearer. */
HnswfNode
hnswf_land(HnswfBeam *beam, const HnswfQuery *query, HnswfStrategy strategy)
{
	HnswfNode landing = strategy == HNSWF_LINKED
							? hnswf_beam_descend(beam, query, 1)
							: HNSWF_NO_NODE;

	return landing != HNSWF_NO_NODE ? landing
									: hnswf_beam_descend(beam, query, 0);
}

void
hnswf_traverse(HnswfBeam *beam, const HnswfQuery *query, HnswfMatcher *matcher,
			   const HnswfRoute *route, HnswfNode landing)
{
	HnswfPolicy policy = route_policy(matcher, route);
	HnswfLinks seeds;
	int layer = 0;

	seeds.nodes[0] = landing;
	seeds.n = landing != HNSWF_NO_NODE;
	if (route->strategy == HNSWF_LINKED)
	{
		layer = HNSWF_LINKED_LAYER(route->subgraph.column);
		hnswf_subgraph_seeds(beam->store, query, route->subgraph, landing,
							 matcher->hidden, &seeds);
	}

	hnswf_beam_start(beam, query, layer, &policy);
	if (matcher->hidden != HNSWF_NO_NODE)
		hnswf_nodeset_add(&beam->visited, matcher->hidden);
	hnswf_beam_seed(beam, seeds.nodes, seeds.n);
}
