/*
 * repair.c
 *	  Taking dead nodes out of the graph.
 *
 * A list that names a dead node keeps its other entries, and makes up the loss
 * from the dead node's own neighbors.  That takes no search, so it costs a
 * small part of what inserting the list's owner did.
 */
#include "postgres.h"

#include "commands/vacuum.h"
#include "miscadmin.h"

#include "graph/repair.h"
#include "graph/select.h"
#include "store/codes.h"
#include "store/handle.h"
#include "store/meta.h"
#include "store/slots.h"

/* Dead nodes that one repair may look through for live ones. */
#define MAX_DEAD_VISITED 512

typedef struct Repair
{
	HnswfStore *store;
	const HnswfNodeSet *dead;
	HnswfSelector *selector;
	int layer;

	HnswfNodeSet seen;
	HnswfQueue dead_visited; /* dead nodes, with no estimates */
	HnswfQueue candidates;
} Repair;

static bool
is_dead(const Repair *repair, HnswfNode node)
{
	return hnswf_nodeset_contains(repair->dead, node);
}

static HnswfNode
next_in_ring(Repair *repair, HnswfNode node, const HnswfCode *code)
{
	HnswfLinks links;

	hnswf_unlocked_links(repair->store, node, repair->layer, &links);
	for (int i = 0; i < links.n; i++)
		if (hnswf_is_in_layer(links.nodes[i], repair->layer) &&
			hnswf_is_copy(repair->store, links.nodes[i], code))
			return links.nodes[i];
	return HNSWF_NO_NODE;
}

/*
 * Follows a dead node's ring of copies to a live one, its successor, and makes
 * that the only link of each dead node on the way.
 */
static void
point_to_successor(Repair *repair, HnswfNode node)
{
	const HnswfCode *code = hnswf_selector_own(repair->selector, node);
	HnswfLinks successor = {1};

	repair->dead_visited.n = 0;
	while (is_dead(repair, node) && hnswf_nodeset_add(&repair->seen, node))
	{
		CHECK_FOR_INTERRUPTS();
		hnswf_queue_append(&repair->dead_visited, node);
		node = next_in_ring(repair, node, code);
	}

	/*
	 * A dead node that was seen earlier already links to its successor, if any.
	 */
	if (is_dead(repair, node))
		node = next_in_ring(repair, node, code);
	if (node == HNSWF_NO_NODE || is_dead(repair, node))
		return;

	successor.nodes[0] = node;
	for (int i = 0; i < repair->dead_visited.n; i++)
		hnswf_replace_links(repair->store,
							hnswf_scored_node(repair->dead_visited.items[i]),
							repair->layer, NULL, &successor);
}

static void
point_dead_to_successors(Repair *repair)
{
	const HnswfNodeSet *dead = repair->dead;

	hnswf_nodeset_reset(&repair->seen, hnswf_cell_count(repair->store));
	for (uint32 position = 1; position <= dead->n; position++)
	{
		HnswfNode nodes[HNSWF_MAX_SLOTS];
		int n = hnswf_mask_nodes(repair->store, dead->cells[position],
								 &dead->masks[position], nodes);

		hnswf_vacuum_delay_point();
		for (int i = 0; i < n; i++)
			if (hnswf_is_in_layer(nodes[i], repair->layer))
				point_to_successor(repair, nodes[i]);
	}
}

/* Puts the live links in "after", and the dead ones in dead_visited. */
static void
split_links(Repair *repair, HnswfNode owner, const HnswfLinks *before,
			HnswfLinks *after)
{
	hnswf_nodeset_reset(&repair->seen, hnswf_cell_count(repair->store));
	hnswf_nodeset_add(&repair->seen, owner);
	repair->dead_visited.n = 0;
	after->n = 0;

	for (int i = 0; i < before->n; i++)
	{
		hnswf_nodeset_add(&repair->seen, before->nodes[i]);
		if (is_dead(repair, before->nodes[i]))
			hnswf_queue_append(&repair->dead_visited, before->nodes[i]);
		else
			after->nodes[after->n++] = before->nodes[i];
	}
}

/*
 * Scores the live neighbors of the dead links.  If those are too few, goes on
 * through their dead neighbors.
 */
static void
gather_candidates(Repair *repair, HnswfLinks *after)
{
	HnswfStore *store = repair->store;
	HnswfQueue *dead_visited = &repair->dead_visited;
	int lost = dead_visited->n;
	int enough = hnswf_layer_degree(store, repair->layer) / 2 + lost;
	HnswfNode nodes[HNSWF_BATCH_SIZE];
	int n = 0;

	for (int i = 0; i < dead_visited->n && (i < lost || after->n + n < enough);
		 i++)
	{
		HnswfLinks links;

		hnswf_unlocked_links(store, hnswf_scored_node(dead_visited->items[i]),
							 repair->layer, &links);
		for (int j = 0; j < links.n; j++)
		{
			HnswfNode node = links.nodes[j];

			if (!hnswf_is_in_layer(node, repair->layer) ||
				!hnswf_nodeset_add(&repair->seen, node))
				continue;
			if (is_dead(repair, node))
			{
				if (dead_visited->n < MAX_DEAD_VISITED)
					hnswf_queue_append(dead_visited, node);
			}
			else if (i < lost && links.n == 1)
				after->nodes[after->n++] = node; /* a successor */
			else if (n < lengthof(nodes))
				nodes[n++] = node;
		}
	}

	repair->candidates.n = 0;
	hnswf_selector_score(repair->selector, nodes, n, &repair->candidates);
	hnswf_queue_sort(&repair->candidates);
}

static bool
links_to_dead(Repair *repair, HnswfNode owner)
{
	HnswfLinks links;

	hnswf_unlocked_links(repair->store, owner, repair->layer, &links);
	for (int i = 0; i < links.n; i++)
		if (is_dead(repair, links.nodes[i]))
			return true;
	return false;
}

/* Returns false if the node lost most of its neighbors for good. */
static bool
repair_list(Repair *repair, HnswfNode owner)
{
	HnswfStore *store = repair->store;
	const HnswfCode *code = hnswf_selector_own(repair->selector, owner);
	HnswfLinks before;
	HnswfLinks after;

	do
	{
		hnswf_read_links(store, owner, repair->layer, &before);
		split_links(repair, owner, &before, &after);
		gather_candidates(repair, &after);
		hnswf_select(repair->selector, code, &repair->candidates, before.n,
					 &after);

		/* Refill the list, or each round of deletions would thin the graph. */
		hnswf_top_up(&repair->candidates, before.n, &after);
	} while (
		!hnswf_replace_links(store, owner, repair->layer, &before, &after));

	/*
	 * The dead nodes probably linked to the owner, so replace those links too.
	 */
	for (int i = 0; i < after.n; i++)
		if (!hnswf_links_contain(&before, after.nodes[i]))
			hnswf_append_link(store, after.nodes[i], repair->layer, owner);
	return after.n > before.n / 2;
}

static void
repair_layer(Repair *repair, uint32 ncells, HnswfNodeSet *isolated)
{
	point_dead_to_successors(repair);
	for (uint32 cell = 1; cell <= ncells; cell++)
	{
		HnswfNode nodes[HNSWF_MAX_SLOTS];
		int n;

		/* Above layer 1, a cell has at most its first slot. */
		if (repair->layer > 1 &&
			!hnswf_is_in_layer(hnswf_node(cell, 0), repair->layer))
			continue;

		hnswf_vacuum_delay_point();
		n = hnswf_live_nodes(repair->store, cell, nodes);
		for (int i = 0; i < n; i++)
			if (hnswf_is_in_layer(nodes[i], repair->layer) &&
				links_to_dead(repair, nodes[i]) &&
				!repair_list(repair, nodes[i]))
				hnswf_nodeset_add(isolated, nodes[i]);
	}
}

void
hnswf_repair_graph(HnswfStore *store, const HnswfNodeSet *dead,
				   HnswfNodeSet *isolated)
{
	Repair repair = {store, dead, hnswf_selector_create(store)};
	uint32 ncells = hnswf_cell_count(store);

	hnswf_nodeset_init(&repair.seen);
	hnswf_queue_init(&repair.dead_visited, MAX_DEAD_VISITED);
	hnswf_queue_init(&repair.candidates, HNSWF_BATCH_SIZE);
	hnswf_nodeset_reset(isolated, ncells);

	for (; repair.layer < HNSWF_LINKED_LAYER(hnswf_meta(store)->nlinked);
		 repair.layer++)
		repair_layer(&repair, ncells, isolated);
}

/* A node without neighbors, perhaps still being inserted, is a last resort. */
static HnswfNode
best_entry(HnswfStore *store)
{
	HnswfNode best = HNSWF_NO_NODE;
	int best_score = -1;

	for (uint32 cell = 1; cell <= hnswf_cell_count(store); cell++)
	{
		HnswfNode nodes[HNSWF_MAX_SLOTS];
		int n = hnswf_live_nodes(store, cell, nodes);

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < n; i++)
		{
			int score = hnswf_node_level(nodes[i]) + 1;
			HnswfLinks links;

			if (score <= best_score)
				continue;
			hnswf_read_links(store, nodes[i], 0, &links);
			if (links.n > 0 || best == HNSWF_NO_NODE)
			{
				best = nodes[i];
				best_score = links.n > 0 ? score : 0;
			}
		}
	}
	return best;
}

void
hnswf_repair_entry(HnswfStore *store)
{
	for (;;)
	{
		HnswfNode old;
		HnswfNode best;

		hnswf_store_refresh(store);
		old = hnswf_meta(store)->entry;
		if (hnswf_node_is_live(store, old))
			return;
		best = best_entry(store);
		if (best == old || hnswf_swap_entry(store, old, best))
			return;
	}
}
