/*
 * subgraph.c
 *	  Finding a way into the subgraph of one value of a linked column.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "search/cellorder.h"
#include "search/subgraph.h"

/* With fewer than this from the nearest cell, its neighbors' are read too. */
#define MIN_SEEDS 4

typedef struct SeedSearch
{
	HnswfStore *store;
	HnswfMatcher matcher;
	HnswfNode except;
	HnswfLinks *seeds;
} SeedSearch;

HnswfFilter *
hnswf_subgraph_filter(const HnswfStore *store, HnswfSubgraph subgraph)
{
	const HnswfMeta *meta = hnswf_meta(store);
	int plane = meta->linked_planes[subgraph.column];

	return hnswf_filter_one_key(plane, meta->plane_widths[plane], subgraph.key);
}

static void
add_from_cell(SeedSearch *search, uint32 cell)
{
	HnswfLinks *seeds = search->seeds;
	HnswfNode nodes[HNSWF_MAX_SLOTS];
	int n = hnswf_match_nodes(&search->matcher, cell, nodes);

	for (int i = 0; i < n && seeds->n < hnswf_layer_degree(search->store, 0);
		 i++)
		if (nodes[i] != search->except && !hnswf_links_contain(seeds, nodes[i]))
			seeds->nodes[seeds->n++] = nodes[i];
}

static void
add_around_node(SeedSearch *search, HnswfNode node)
{
	HnswfLinks around;

	add_from_cell(search, hnswf_node_cell(node));
	hnswf_unlocked_links(search->store, node, 0, &around);
	for (int i = 0; i < around.n && search->seeds->n < MIN_SEEDS; i++)
		if (hnswf_node_cell(around.nodes[i]) != hnswf_node_cell(node))
			add_from_cell(search, hnswf_node_cell(around.nodes[i]));
}

static void
add_from_nearest_cell(SeedSearch *search, const HnswfQuery *query)
{
	HnswfCellOrder *order = hnswf_cell_order(search->store, query);
	uint32 cell;

	for (uint32 i = 0;
		 search->seeds->n == 0 && (cell = hnswf_nth_cell(order, i)); i++)
	{
		CHECK_FOR_INTERRUPTS();
		add_from_cell(search, cell);
	}
	hnswf_cell_order_free(order);
}

/* A common value has rows in the cells around; a rare one may have none. */
void
hnswf_subgraph_seeds(HnswfStore *store, const HnswfQuery *query,
					 HnswfSubgraph subgraph, HnswfNode near, HnswfNode except,
					 HnswfLinks *seeds)
{
	HnswfFilter *filter = hnswf_subgraph_filter(store, subgraph);
	SeedSearch search = {store, hnswf_matcher(store, filter), except, seeds};

	seeds->n = 0;
	if (near != HNSWF_NO_NODE)
		add_around_node(&search, near);
	if (seeds->n == 0)
		add_from_nearest_cell(&search, query);
	pfree(filter);
}
