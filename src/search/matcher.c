/*
 * matcher.c
 *	  Which of the stored rows a search is looking for.
 */
#include "postgres.h"

#include "search/matcher.h"
#include "store/slots.h"

HnswfMatcher
hnswf_matcher(HnswfStore *store, const HnswfFilter *filter)
{
	HnswfMatcher matcher = {{store}, filter};

	matcher.keys.nplanes = hnswf_filter_planes(filter, matcher.keys.planes,
											   HNSWF_PREFETCHED_PLANES);
	return matcher;
}

static inline void
apply_extra(HnswfMatcher *matcher, uint32 cell, HnswfSlotMask *mask)
{
	if (matcher->extra.apply != NULL && !hnswf_mask_is_empty(mask))
		matcher->extra.apply(matcher->extra.arg, cell, matcher->keys.first,
							 mask);
}

HnswfSlotMask
hnswf_match_slots(HnswfMatcher *matcher, uint32 cell, BlockNumber first)
{
	HnswfSlotMask mask;

	matcher->keys.first = first;
	mask = hnswf_read_live_slots(&matcher->keys);
	matcher->tested += hnswf_mask_count(&mask);
	hnswf_filter_match(matcher->filter, hnswf_read_plane, &matcher->keys,
					   &mask);
	apply_extra(matcher, cell, &mask);
	matcher->passed += hnswf_mask_count(&mask);
	hnswf_work(matcher->keys.store)->cells++;
	return mask;
}

int
hnswf_match_nodes(HnswfMatcher *matcher, uint32 cell, HnswfNode *nodes)
{
	HnswfStore *store = matcher->keys.store;
	HnswfSlotMask mask =
		hnswf_match_slots(matcher, cell, hnswf_cell_block(store, cell));

	return hnswf_mask_nodes(store, cell, &mask, nodes);
}

bool
hnswf_match_node(HnswfMatcher *matcher, HnswfNode node)
{
	uint32 cell = hnswf_node_cell(node);
	HnswfSlotMask mask = {{0}};
	bool matches;

	matcher->keys.first = hnswf_cell_block(matcher->keys.store, cell);
	if (hnswf_filter_passes(matcher->filter, hnswf_read_plane, &matcher->keys,
							(int) hnswf_node_slot(node)))
	{
		hnswf_mask_add(&mask, hnswf_node_slot(node));
		apply_extra(matcher, cell, &mask);
	}

	matches = !hnswf_mask_is_empty(&mask);
	matcher->tested++;
	matcher->passed += matches;
	return matches;
}
