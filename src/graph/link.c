/*
 * link.c
 *	  Linking a node into the graph: HNSW's INSERT.
 *
 * Layers are linked from the bottom up, and a node's own list before the links
 * back to it, so whoever reaches the node can also leave it.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "graph/link.h"
#include "store/handle.h"
#include "store/meta.h"
#include "store/slots.h"

/* Wide enough to find an existing copy of the vector, most of the time. */
#define COPY_SEARCH_WIDTH 8

/* Bounds a search among nodes that are nearly all dead. */
#define MAX_STEPS_PER_RESULT 64

/* Bounds the retries when others keep changing a list. */
#define MAX_ATTEMPTS 16

/* Bounds the searches when neighbors or entry points keep changing. */
#define MAX_SEARCHES 8

HnswfLinker *
hnswf_linker_create(HnswfStore *store)
{
	HnswfLinker *linker = palloc0(sizeof(HnswfLinker));

	linker->store = store;
	linker->width =
		Max(hnswf_options(hnswf_store_index(store))->ef_construction,
			hnswf_meta(store)->m);
	linker->beam = hnswf_beam_create(store);
	linker->selector = hnswf_selector_create(store);
	linker->code = palloc(hnswf_code_bytes(store));
	linker->query = hnswf_query_create(hnswf_store_codec(store));
	hnswf_queue_init(&linker->overfull, HNSWF_MAX_DEGREE + 1);
	hnswf_queue_init(&linker->neighbors, linker->width);
	return linker;
}

void
hnswf_linker_take_code(HnswfLinker *linker, const HnswfCode *code)
{
	memcpy(linker->code, code, hnswf_code_bytes(linker->store));
	hnswf_query_set_code(linker->query, linker->code);
	linker->node = HNSWF_NO_NODE;
}

void
hnswf_linker_take_node(HnswfLinker *linker, HnswfNode node)
{
	hnswf_linker_take_code(linker, hnswf_unlocked_code(linker->store, node));
	linker->node = node;
}

/*
 * Stale links can lead to the node itself, to free slots, and to other keys.  A
 * bad unlocked read can lead to a node that has no list in this layer.
 */
static bool
may_be_neighbor(void *arg, HnswfNode node)
{
	HnswfLinker *linker = arg;
	HnswfStore *store = linker->store;
	int column = linker->layer - HNSWF_LINKED_LAYER(0);

	if (node == linker->node || !hnswf_is_in_layer(node, linker->layer))
		return false;
	if (linker->all_live)
		return true;
	return hnswf_node_seems_live(store, node) &&
		   (column < 0 ||
			hnswf_node_key(store, node,
						   hnswf_meta(store)->linked_planes[column]) ==
				linker->key);
}

static void
search_to_width(HnswfLinker *linker, int width)
{
	HnswfQueue *neighbors = &linker->neighbors;
	HnswfGoal goal = {.wanted = 1, .width = width};

	hnswf_beam_run(linker->beam, &goal, (int64) width * MAX_STEPS_PER_RESULT);
	hnswf_pool_sorted(&linker->beam->distinct, neighbors);

	/* Under inner product, a copy need not be the nearest. */
	for (int i = 0; i < Min(neighbors->n, COPY_SEARCH_WIDTH); i++)
	{
		HnswfNode node = hnswf_scored_node(neighbors->items[i]);

		if (hnswf_is_copy(linker->store, node, linker->code))
			linker->copy = node;
	}
}

static void
search_from(HnswfLinker *linker, int layer, const HnswfNode *seeds, int nseeds)
{
	HnswfPolicy policy = {.admits = may_be_neighbor, .arg = linker};

	linker->layer = layer;
	linker->entry = hnswf_meta(linker->store)->entry;
	linker->copy = HNSWF_NO_NODE;
	hnswf_beam_start(linker->beam, linker->query, layer, &policy);
	hnswf_beam_seed(linker->beam, seeds, nseeds);

	search_to_width(linker, Min(COPY_SEARCH_WIDTH, linker->width));
	if (linker->copy == HNSWF_NO_NODE)
		search_to_width(linker, linker->width);
}

/*
 * The descent may end at a node that is cut off in this layer, such as one that
 * is still being linked.  Starting from that alone would grow a second graph
 * around it, so the search starts from the entry point too.
 */
void
hnswf_find_neighbors(HnswfLinker *linker, int layer)
{
	HnswfNode seeds[] = {hnswf_beam_descend(linker->beam, linker->query, layer),
						 hnswf_meta(linker->store)->entry};

	search_from(linker, layer, seeds,
				seeds[0] != HNSWF_NO_NODE ? lengthof(seeds) : 0);
}

void
hnswf_find_neighbors_near(HnswfLinker *linker, HnswfNode seed)
{
	search_from(linker, 0, &seed, 1);
}

/* Chooses anew among a full list and the node.  Fails if the list changed. */
static bool
prune_and_link(HnswfLinker *linker, HnswfNode owner)
{
	HnswfStore *store = linker->store;
	int degree = hnswf_layer_degree(store, linker->layer);
	const HnswfCode *code = hnswf_selector_own(linker->selector, owner);
	HnswfLinks before;
	HnswfLinks after;

	hnswf_read_links(store, owner, linker->layer, &before);
	if (hnswf_links_contain(&before, linker->node))
		return true;

	linker->overfull.n = 0;
	hnswf_selector_score(linker->selector, before.nodes, before.n,
						 &linker->overfull);
	hnswf_selector_score(linker->selector, &linker->node, 1, &linker->overfull);
	hnswf_queue_sort(&linker->overfull);

	/* Leave some room, so that the next few links need no pruning. */
	after.n = 0;
	hnswf_select(linker->selector, code, &linker->overfull, degree - degree / 8,
				 &after);

	hnswf_test_point("insert-backlink");
	return hnswf_replace_links(store, owner, linker->layer, &before, &after);
}

static void
link_back(HnswfLinker *linker, HnswfNode owner)
{
	hnswf_test_point("insert-backlink");
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
		if (hnswf_append_link(linker->store, owner, linker->layer,
							  linker->node) ||
			prune_and_link(linker, owner))
			return;
}

/* The position in the list for its owner's link to the next copy. */
static int
ring_position(HnswfLinker *linker, const HnswfLinks *links, bool *in_ring)
{
	int degree = hnswf_layer_degree(linker->store, linker->layer);

	*in_ring = true;
	for (int i = 0; i < links->n; i++)
		if (hnswf_is_copy(linker->store, links->nodes[i], linker->code))
			return i;
	*in_ring = false;
	return Min(links->n, degree - 1);
}

/*
 * Copies of one vector form a ring, which keeps any number of them reachable
 * with one link each.  A new copy takes over the neighbors of the one it found,
 * and needs no other link back: that makes an UPDATE which leaves the vector
 * alone cheap.  When VACUUM removes the old version, the new one inherits the
 * links to it.
 */
static bool
join_ring(HnswfLinker *linker)
{
	HnswfStore *store = linker->store;
	HnswfLinks before;
	HnswfLinks links;
	bool in_ring;
	int position;

	hnswf_read_links(store, linker->copy, linker->layer, &before);
	links = before;
	hnswf_links_remove(&links, linker->node);
	position = ring_position(linker, &links, &in_ring);
	links.n = Max(links.n, position + 1);

	if (!in_ring)
		links.nodes[position] = linker->copy;
	hnswf_replace_links(store, linker->node, linker->layer, NULL, &links);

	hnswf_test_point("insert-backlink");
	links.nodes[position] = linker->node;
	return hnswf_replace_links(store, linker->copy, linker->layer, &before,
							   &links);
}

static bool
any_is_live(HnswfLinker *linker, const HnswfNode *nodes, int n)
{
	for (int i = 0; i < n; i++)
		if (linker->all_live || hnswf_node_is_live(linker->store, nodes[i]))
			return true;
	return false;
}

/*
 * Links the node with what the last search found, in both directions.  Returns
 * false if none of its neighbors is live by then, so that VACUUM may have
 * missed the links to it.
 */
static bool
connect_layer(HnswfLinker *linker)
{
	HnswfStore *store = linker->store;
	HnswfLinks links;

	/* The slot may have been that of a neighbor, freed since the search. */
	hnswf_queue_remove(&linker->neighbors, linker->node);

	if (linker->copy != HNSWF_NO_NODE && linker->copy != linker->node)
		for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
			if (join_ring(linker))
				return any_is_live(linker, &linker->copy, 1);

	links.n = 0;
	hnswf_select(linker->selector, linker->code, &linker->neighbors,
				 hnswf_layer_degree(store, linker->layer), &links);
	hnswf_top_up(&linker->neighbors,
				 hnswf_layer_degree(store, linker->layer) / 2, &links);
	hnswf_replace_links(store, linker->node, linker->layer, NULL, &links);
	for (int i = 0; i < links.n; i++)
		link_back(linker, links.nodes[i]);
	return any_is_live(linker, links.nodes, links.n);
}

/*
 * A build links the upper layers' nodes first, so for them the layer below has
 * the same members, and a second search would find the same ones.
 */
static bool
reuse_neighbors(HnswfLinker *linker, int layer)
{
	HnswfQueue *neighbors = &linker->neighbors;
	int n = 0;

	for (int i = 0; i < neighbors->n; i++)
		if (hnswf_is_in_layer(hnswf_scored_node(neighbors->items[i]), layer))
			neighbors->items[n++] = neighbors->items[i];
	neighbors->n = n;
	linker->layer = layer;
	return linker->copy == HNSWF_NO_NODE && n > linker->width / 2;
}

static void
connect_upper_layers(HnswfLinker *linker)
{
	for (int layer = 1; layer <= hnswf_node_level(linker->node); layer++)
	{
		if (!reuse_neighbors(linker, layer))
			hnswf_find_neighbors(linker, layer);
		connect_layer(linker);
	}
}

/*
 * The node becomes the entry point if it tops the graph that it joined, or if
 * there was none to join.  Returns false if the search has to be repeated.
 */
static bool
update_entry(HnswfLinker *linker, HnswfNode entry, bool joined)
{
	HnswfStore *store = linker->store;

	if (joined && hnswf_node_level(linker->node) <= hnswf_node_level(entry))
		return true;
	if (!joined && entry != linker->node && hnswf_node_is_live(store, entry))
		return false;

	hnswf_test_point("insert-entry");
	return hnswf_swap_entry(store, entry, linker->node);
}

void
hnswf_link_node(HnswfLinker *linker)
{
	Assert(linker->node != HNSWF_NO_NODE && linker->layer == 0);
	for (int attempt = 1;; attempt++)
	{
		HnswfNode entry = linker->entry;
		bool found = linker->neighbors.n > 0;
		bool joined = connect_layer(linker);

		connect_upper_layers(linker);
		if ((joined == found && update_entry(linker, entry, joined)) ||
			attempt == MAX_SEARCHES)
			break;

		hnswf_store_refresh(linker->store);
		hnswf_find_neighbors(linker, 0);
	}
}

void
hnswf_link_in_subgraph(HnswfLinker *linker, int column, uint64 key,
					   const HnswfLinks *seeds)
{
	linker->key = key;
	search_from(linker, HNSWF_LINKED_LAYER(column), seeds->nodes, seeds->n);
	connect_layer(linker);
}
