/*
 * matcher.c
 *	  Which of the stored rows a search is looking for.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "base/plane.h"
#include "search/matcher.h"
#include "store/peek.h"
#include "store/roster.h"

HnswfMatcher
hnswf_matcher(HnswfStore *store, const HnswfFilter *filter)
{
	HnswfMatcher matcher = {.store = store, .filter = filter, .share = 1};

	if (filter != NULL)
		matcher.nplanes = hnswf_filter_planes(filter, matcher.planes,
											  HNSWF_PREFETCHED_PLANES);
	return matcher;
}

HnswfMatcher
hnswf_key_matcher(HnswfStore *store, int column, uint64 key)
{
	HnswfMatcher matcher = hnswf_matcher(store, NULL);

	matcher.keyed = true;
	matcher.key_plane = store->meta.linked_planes[column];
	matcher.key = key;
	matcher.planes[matcher.nplanes++] = matcher.key_plane;
	return matcher;
}

bool
hnswf_matches_everything(const HnswfMatcher *matcher)
{
	return matcher->filter == NULL && matcher->accept_tid == NULL &&
		   !matcher->keyed && matcher->share == 1;
}

static inline const void *
read_keys(HnswfMatcher *matcher, HnswfPlace place, Size size)
{
	return matcher->locked ? hnswf_read_scratch(matcher->store, place, size)
						   : hnswf_peek(matcher->store, place, size);
}

static const void *
read_plane(void *arg, int plane)
{
	HnswfMatcher *matcher = arg;
	const HnswfLayout *layout = matcher->store->layout;

	return read_keys(matcher, hnswf_plane_place(layout, matcher->first, plane),
					 (Size) layout->plane_widths[plane] * HNSWF_MAX_SLOTS);
}

static void
match_key(HnswfMatcher *matcher, HnswfSlotMask *mask)
{
	const void *plane = read_plane(matcher, matcher->key_plane);
	int width = matcher->store->layout->plane_widths[matcher->key_plane];
	uint8 slots[HNSWF_MAX_SLOTS];

	for (int i = hnswf_mask_slots(mask, slots) - 1; i >= 0; i--)
		if (hnswf_plane_key(plane, width, slots[i]) != matcher->key)
			hnswf_mask_remove(mask, slots[i]);
}

static void
match_share(const HnswfMatcher *matcher, uint32 cell, HnswfSlotMask *mask)
{
	uint32 limit = (uint32) (matcher->share * PG_UINT32_MAX);

	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
	{
		uint64 chosen = 0;

		for (uint64 word = mask->words[i]; word != 0; word &= word - 1)
		{
			int bit = pg_rightmost_one_pos64(word);

			chosen |=
				(uint64) (murmurhash32(hnswf_node(cell, i * 64 + bit)) < limit)
				<< bit;
		}
		mask->words[i] = chosen;
	}
}

/* The callback gets real TIDs, never peeked ones. */
static void
match_tids(HnswfMatcher *matcher, HnswfSlotMask *mask)
{
	uint8 slots[HNSWF_MAX_SLOTS];
	HnswfRoster roster;

	hnswf_read_roster(matcher->store, matcher->first, &roster);
	hnswf_mask_intersect(mask, &roster.states.live);
	for (int i = hnswf_mask_slots(mask, slots) - 1; i >= 0; i--)
		if (!matcher->accept_tid(matcher->arg, &roster.tids[slots[i]]))
			hnswf_mask_remove(mask, slots[i]);
}

/* Applies the conditions other than the filter. */
static inline void
narrow(HnswfMatcher *matcher, uint32 cell, HnswfSlotMask *mask)
{
	if (matcher->keyed)
		match_key(matcher, mask);
	if (matcher->share < 1)
		match_share(matcher, cell, mask);
	if (matcher->hidden != HNSWF_NO_NODE &&
		hnswf_node_cell(matcher->hidden) == cell)
		hnswf_mask_remove(mask, hnswf_node_slot(matcher->hidden));
	if (matcher->accept_tid != NULL && !hnswf_mask_is_empty(mask))
		match_tids(matcher, mask);
}

HnswfSlotMask
hnswf_match_slots(HnswfMatcher *matcher, uint32 cell, BlockNumber first)
{
	const HnswfSlotMask *live =
		read_keys(matcher, hnswf_contents_place(first, HNSWF_PAGE_KEYS),
				  sizeof(HnswfSlotMask));
	HnswfSlotMask mask = *live;

	matcher->first = first;
	matcher->tested += hnswf_mask_count(&mask);
	hnswf_filter_match(matcher->filter, read_plane, matcher, &mask);
	narrow(matcher, cell, &mask);
	matcher->passed += hnswf_mask_count(&mask);
	matcher->store->work.cells++;
	return mask;
}

int
hnswf_match_nodes(HnswfMatcher *matcher, uint32 cell, HnswfNode *nodes)
{
	HnswfStore *store = matcher->store;
	HnswfSlotMask mask =
		hnswf_match_slots(matcher, cell, store->cells[cell].first);

	return hnswf_mask_nodes(store, cell, &mask, nodes);
}

bool
hnswf_match_node(HnswfMatcher *matcher, HnswfNode node)
{
	HnswfSlotMask mask = {{0}};
	bool matches;

	matcher->first = matcher->store->cells[hnswf_node_cell(node)].first;
	if (hnswf_filter_passes(matcher->filter, read_plane, matcher,
							(int) hnswf_node_slot(node)))
	{
		hnswf_mask_add(&mask, hnswf_node_slot(node));
		narrow(matcher, hnswf_node_cell(node), &mask);
	}

	matches = !hnswf_mask_is_empty(&mask);
	matcher->tested++;
	matcher->passed += matches;
	return matches;
}

static void
prefetch_plane(const HnswfStore *store, uint32 cell, int plane, int slot, int n)
{
	int width = store->layout->plane_widths[plane];
	HnswfPlace place =
		hnswf_plane_place(store->layout, store->cells[cell].first, plane);

	place.offset += slot * width;
	hnswf_prefetch(store, place, (Size) n * width);
}

void
hnswf_prefetch_cell_pages(const HnswfMatcher *matcher, uint32 cell)
{
	const HnswfStore *store = matcher->store;

	hnswf_prefetch(
		store, hnswf_contents_place(store->cells[cell].first, HNSWF_PAGE_KEYS),
		sizeof(HnswfSlotMask));
	if (matcher->nplanes > 0)
		prefetch_plane(store, cell, matcher->planes[0],
					   store->cells[cell].capacity - 1, 1);
}

void
hnswf_prefetch_cell_keys(const HnswfMatcher *matcher, uint32 cell)
{
	if (matcher->nplanes > 0)
		prefetch_plane(matcher->store, cell, matcher->planes[0], 0,
					   matcher->store->cells[cell].capacity);
}

void
hnswf_prefetch_node_keys(const HnswfMatcher *matcher, HnswfNode node)
{
	for (int i = 0; i < matcher->nplanes; i++)
		prefetch_plane(matcher->store, hnswf_node_cell(node),
					   matcher->planes[i], (int) hnswf_node_slot(node), 1);
}
