/*
 * links.h
 *	  Reading and changing neighbor lists.
 */
#ifndef HNSWF_LINKS_H
#define HNSWF_LINKS_H

#include "store/unlocked.h"

/* One node's neighbors in one layer. */
typedef struct HnswfLinks
{
	int n;
	HnswfNode nodes[HNSWF_MAX_DEGREE];
} HnswfLinks;

static inline Size
hnswf_list_size(const HnswfStore *store)
{
	return store->layout->degree * sizeof(HnswfNode);
}

static inline void
hnswf_prefetch_links(const HnswfStore *store, HnswfNode node, int layer)
{
	hnswf_prefetch(store, hnswf_node_list_place(store, node, layer),
				   hnswf_list_size(store));
}

static inline bool
hnswf_links_seem_cached(const HnswfStore *store, HnswfNode node, int layer)
{
	return hnswf_page_seems_cached(
		store, hnswf_node_list_place(store, node, layer).block);
}

/*
 * Takes no lock; leaves out nodes that do not exist, as far as the store knows.
 */
extern void hnswf_unlocked_links(HnswfStore *store, HnswfNode node, int layer,
								 HnswfLinks *links);

/* Locks; the list as stored.  Refreshes the store if it names a new cell. */
extern void hnswf_read_links(HnswfStore *store, HnswfNode node, int layer,
							 HnswfLinks *links);

/*
 * Copies the nodes' lists as stored, unchecked, with room for 2 * m each.  It
 * locks a page once for all the lists in a row that lie on it.
 */
extern void hnswf_copy_lists(HnswfStore *store, const HnswfNode *nodes, int n,
							 int layer, HnswfNode *lists);

/* Fails if the list is not the expected one, unless that is NULL. */
extern bool hnswf_replace_links(HnswfStore *store, HnswfNode node, int layer,
								const HnswfLinks *expected,
								const HnswfLinks *links);

/* Fails if the list is full and lacks the neighbor. */
extern bool hnswf_append_link(HnswfStore *store, HnswfNode node, int layer,
							  HnswfNode neighbor);

/* A link from the node in the upper half to that in the lower. */
typedef uint64 HnswfLink;

static inline HnswfLink
hnswf_link_between(HnswfNode from, HnswfNode to)
{
	return (uint64) from << 32 | to;
}

/*
 * Adds those of the links for which there is room.  If they are sorted, that
 * takes one WAL record for each page.
 */
extern void hnswf_append_links(HnswfStore *store, int layer,
							   const HnswfLink *links, int n);

static inline bool
hnswf_links_contain(const HnswfLinks *links, HnswfNode node)
{
	bool found = false;

	for (int i = 0; i < links->n; i++)
		found |= links->nodes[i] == node;
	return found;
}

static inline void
hnswf_links_remove(HnswfLinks *links, HnswfNode node)
{
	int n = 0;

	for (int i = 0; i < links->n; i++)
		if (links->nodes[i] != node)
			links->nodes[n++] = links->nodes[i];
	links->n = n;
}

#endif
