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

/* Links back that may wait, in each layer, to be written page by page. */
#define MAX_WAITING_LINKS 32768

typedef struct Repair
{
	HnswfStore *store;
	const HnswfNodeSet *dead;
	HnswfSelector *selector;
	int layer;

	HnswfNodeSet seen;
	HnswfQueue dead_visited; /* dead nodes, with no estimates */
	HnswfQueue candidates;
	HnswfNode *lists; /* of one cell */
	HnswfQueue links_back[HNSWF_LINKED_LAYER(HNSWF_MAX_LINK_COLUMNS)];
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

/*
 * Keeps those of the nodes that are in the layer, and link to a dead one there.
 */
static int
keep_linking_to_dead(Repair *repair, HnswfNode *nodes, int n)
{
	int degree = hnswf_layer_degree(repair->store, 0);
	int members = 0;
	int kept = 0;

	for (int i = 0; i < n; i++)
		if (hnswf_is_in_layer(nodes[i], repair->layer))
			nodes[members++] = nodes[i];
	hnswf_copy_lists(repair->store, nodes, members, repair->layer,
					 repair->lists);

	for (int i = 0; i < members; i++)
	{
		const HnswfNode *list = repair->lists + (Size) i * degree;
		bool any = false;

		for (int j = 0; j < degree; j++)
			any |= is_dead(repair, list[j]);
		if (any)
			nodes[kept++] = nodes[i];
	}
	return kept;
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
			hnswf_queue_append(&repair->links_back[repair->layer],
							   hnswf_link_between(after.nodes[i], owner));
	return after.n > before.n / 2;
}

static void
write_links_back(Repair *repair)
{
	HnswfQueue *links = &repair->links_back[repair->layer];

	hnswf_queue_sort(links);
	hnswf_append_links(repair->store, repair->layer, links->items, links->n);
	links->n = 0;
}

/*
 * Repairs come back to the same pages, so only the search for them has a ring.
 */
static void
repair_cell(Repair *repair, const HnswfNode *live, int nlive,
			HnswfNodeSet *isolated)
{
	HnswfNode nodes[HNSWF_MAX_SLOTS];
	BufferAccessStrategy ring;
	int n;

	memcpy(nodes, live, sizeof(HnswfNode) * nlive);
	n = keep_linking_to_dead(repair, nodes, nlive);

	ring = hnswf_use_ring(repair->store, NULL);
	for (int i = 0; i < n; i++)
	{
		hnswf_vacuum_delay_point();
		if (!repair_list(repair, nodes[i]))
			hnswf_nodeset_add(isolated, nodes[i]);
	}
	if (repair->links_back[repair->layer].n >= MAX_WAITING_LINKS)
		write_links_back(repair);
	hnswf_use_ring(repair->store, ring);
}

void
hnswf_repair_graph(HnswfStore *store, const HnswfNodeSet *dead,
				   BufferAccessStrategy ring, HnswfNodeSet *isolated)
{
	Repair repair = {store, dead, hnswf_selector_create(store)};
	int layers = HNSWF_LINKED_LAYER(hnswf_meta(store)->nlinked);
	uint32 ncells = hnswf_cell_count(store);
	HnswfCellWalk walk = {HNSWF_WALK_CODED, .with_links = true};

	hnswf_nodeset_init(&repair.seen);
	hnswf_queue_init(&repair.dead_visited, MAX_DEAD_VISITED);
	hnswf_queue_init(&repair.candidates, HNSWF_BATCH_SIZE);
	repair.lists = palloc(hnswf_list_size(store) * HNSWF_MAX_SLOTS);
	hnswf_nodeset_reset(isolated, ncells);

	for (repair.layer = 0; repair.layer < layers; repair.layer++)
	{
		hnswf_queue_init(&repair.links_back[repair.layer], HNSWF_MAX_DEGREE);
		point_dead_to_successors(&repair);
	}

	hnswf_use_ring(store, ring);
	while (walk.cell < ncells && hnswf_next_cell(store, &walk))
	{
		HnswfNode live[HNSWF_MAX_SLOTS];
		int n = hnswf_live_nodes(store, walk.cell, live);

		hnswf_vacuum_delay_point();
		for (repair.layer = 0; repair.layer < layers; repair.layer++)
			repair_cell(&repair, live, n, isolated);
	}
	hnswf_use_ring(store, NULL);

	for (repair.layer = 0; repair.layer < layers; repair.layer++)
		write_links_back(&repair);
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
