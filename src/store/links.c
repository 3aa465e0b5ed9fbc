/*
 * links.c
 *	  Reading and changing neighbor lists.
 *
 * A list is changed under its page's lock alone, and never on the strength of
 * an earlier read without checking that the list is still the same.
 */
#include "postgres.h"

#include "store/handle.h"
#include "store/links.h"

void
hnswf_unlocked_links(HnswfStore *store, HnswfNode node, int layer,
					 HnswfLinks *links)
{
	HnswfPlace place = hnswf_node_list_place(store, node, layer);
	Size size = hnswf_list_size(store);
	HnswfNode *nodes = links->nodes;
	int degree = store->layout->degree;
	int n = 0;

	/* What is checked must be the copy, not the page. */
	memcpy(nodes, hnswf_read_unlocked(store, place, size), size);
	pg_compiler_barrier();

	while (n < degree && hnswf_node_exists(store, nodes[n]))
		n++;
	for (int i = n; i < degree && nodes[i] != HNSWF_NO_NODE; i++)
		if (hnswf_node_exists(store, nodes[i]))
			nodes[n++] = nodes[i];
	links->n = n;
	store->work.lists++;
}

/* Locks the list's page and copies the list out. */
static Buffer
lock_list(HnswfStore *store, HnswfPlace place, int mode, HnswfLinks *links)
{
	Buffer buffer = hnswf_lock_page(store, place.block, place.kind, mode);

	memcpy(links->nodes, BufferGetPage(buffer) + place.offset,
		   hnswf_list_size(store));
	links->n = 0;
	while (links->n < store->layout->degree &&
		   links->nodes[links->n] != HNSWF_NO_NODE)
		links->n++;
	return buffer;
}

static bool
all_exist(const HnswfStore *store, const HnswfLinks *links)
{
	for (int i = 0; i < links->n; i++)
		if (!hnswf_node_exists(store, links->nodes[i]))
			return false;
	return true;
}

void
hnswf_read_links(HnswfStore *store, HnswfNode node, int layer,
				 HnswfLinks *links)
{
	HnswfPlace place = hnswf_node_list_place(store, node, layer);

	UnlockReleaseBuffer(lock_list(store, place, BUFFER_LOCK_SHARE, links));
	if (all_exist(store, links))
		return;
	hnswf_store_refresh(store);
	if (!all_exist(store, links))
		hnswf_corrupted(store, place.block,
						"links to a node that does not exist");
}

bool
hnswf_replace_links(HnswfStore *store, HnswfNode node, int layer,
					const HnswfLinks *expected, const HnswfLinks *links)
{
	HnswfPlace place = hnswf_node_list_place(store, node, layer);
	HnswfLinks current;
	Buffer buffer = lock_list(store, place, BUFFER_LOCK_EXCLUSIVE, &current);
	bool unchanged =
		expected == NULL || (expected->n == current.n &&
							 memcmp(expected->nodes, current.nodes,
									sizeof(HnswfNode) * current.n) == 0);

	Assert(links->n <= store->layout->degree);
	if (unchanged)
	{
		memset(current.nodes, 0, hnswf_list_size(store));
		memcpy(current.nodes, links->nodes, sizeof(HnswfNode) * links->n);
		hnswf_write_locked(store, buffer, place.offset, current.nodes,
						   hnswf_list_size(store));
	}
	UnlockReleaseBuffer(buffer);
	return unchanged;
}

bool
hnswf_append_link(HnswfStore *store, HnswfNode node, int layer,
				  HnswfNode neighbor)
{
	HnswfPlace place = hnswf_node_list_place(store, node, layer);
	HnswfLinks current;
	Buffer buffer = lock_list(store, place, BUFFER_LOCK_EXCLUSIVE, &current);
	bool linked = hnswf_links_contain(&current, neighbor);

	if (!linked && current.n < hnswf_layer_degree(store, layer))
	{
		hnswf_write_locked(store, buffer,
						   place.offset + sizeof(HnswfNode) * current.n,
						   &neighbor, sizeof(neighbor));
		linked = true;
	}
	UnlockReleaseBuffer(buffer);
	return linked;
}
