/*
 * links.c
 *	  Reading and changing neighbor lists.
 *
 * A list is changed under its page's lock alone, and never on the strength of
 * an earlier read without checking that the list is still the same.
 */
#include "postgres.h"

#include "commands/vacuum.h"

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

static void
copy_list(const HnswfStore *store, const char *list, HnswfLinks *links)
{
	memcpy(links->nodes, list, hnswf_list_size(store));
	links->n = 0;
	while (links->n < store->layout->degree &&
		   links->nodes[links->n] != HNSWF_NO_NODE)
		links->n++;
}

/* Locks the list's page and copies the list out. */
static Buffer
lock_list(HnswfStore *store, HnswfPlace place, int mode, HnswfLinks *links)
{
	Buffer buffer = hnswf_lock_page(store, place.block, place.kind, mode);

	copy_list(store, BufferGetPage(buffer) + place.offset, links);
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

void
hnswf_copy_lists(HnswfStore *store, const HnswfNode *nodes, int n, int layer,
				 HnswfNode *lists)
{
	for (int i = 0; i < n;)
	{
		HnswfPlace place = hnswf_node_list_place(store, nodes[i], layer);
		BlockNumber block = place.block;
		Buffer buffer =
			hnswf_lock_page(store, block, place.kind, BUFFER_LOCK_SHARE);

		for (; i < n &&
			   (place = hnswf_node_list_place(store, nodes[i], layer)).block ==
				   block;
			 i++)
			memcpy(lists + (Size) i * store->layout->degree,
				   BufferGetPage(buffer) + place.offset,
				   hnswf_list_size(store));
		UnlockReleaseBuffer(buffer);
	}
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

/*
 * Begins the edit with its first change.  Fails if the list is full and lacks
 * the neighbor.
 */
static bool
append_locked(HnswfStore *store, HnswfEdit *edit, bool *begun, HnswfPlace place,
			  int layer, HnswfNode neighbor)
{
	HnswfLinks current;

	copy_list(store, edit->page + place.offset, &current);
	if (hnswf_links_contain(&current, neighbor))
		return true;
	if (current.n >= hnswf_layer_degree(store, layer))
		return false;

	if (!*begun)
		*edit = hnswf_edit_begin(store, edit->buffer);
	*begun = true;
	hnswf_edit_put(edit, place.offset + sizeof(HnswfNode) * current.n,
				   &neighbor, sizeof(neighbor));
	return true;
}

/* Takes the first links that belong on one page, and returns their number. */
static int
append_to_page(HnswfStore *store, int layer, const HnswfLink *links, int n,
			   bool *last_fitted)
{
	HnswfPlace first = hnswf_node_list_place(store, links[0] >> 32, layer);
	Buffer buffer =
		hnswf_lock_page(store, first.block, first.kind, BUFFER_LOCK_EXCLUSIVE);
	HnswfEdit edit = {buffer, BufferGetPage(buffer)};
	bool begun = false;
	int done = 0;

	for (; done < n; done++)
	{
		HnswfPlace place =
			hnswf_node_list_place(store, links[done] >> 32, layer);

		if (place.block != first.block)
			break;
		*last_fitted = append_locked(store, &edit, &begun, place, layer,
									 (HnswfNode) links[done]);
	}
	if (begun)
		hnswf_edit_end(&edit);
	UnlockReleaseBuffer(buffer);
	return done;
}

bool
hnswf_append_link(HnswfStore *store, HnswfNode node, int layer,
				  HnswfNode neighbor)
{
	HnswfLink link = hnswf_link_between(node, neighbor);
	bool fitted = false;

	append_to_page(store, layer, &link, 1, &fitted);
	return fitted;
}

void
hnswf_append_links(HnswfStore *store, int layer, const HnswfLink *links, int n)
{
	bool fitted;

	for (int done = 0; done < n;)
	{
		hnswf_vacuum_delay_point();
		done += append_to_page(store, layer, links + done, n - done, &fitted);
	}
}
