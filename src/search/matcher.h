/*
 * matcher.h
 *	  Which of the stored rows a search is looking for.
 */
#ifndef HNSWF_MATCHER_H
#define HNSWF_MATCHER_H

#include "filter/filter.h"
#include "store/store.h"

#define HNSWF_PREFETCHED_PLANES 2

/* Start from hnswf_matcher(), and set any of the conditions. */
typedef struct HnswfMatcher
{
	HnswfStore *store;
	const HnswfFilter *filter;

	bool (*accept_tid)(void *arg, const ItemPointerData *tid);
	void *arg;

	/* One key of a linked column. */
	bool keyed;
	int key_plane;
	uint64 key;

	/* For calibration: a pseudo-random share of the rows, less one row. */
	double share;
	HnswfNode hidden;

	bool locked; /* whether to lock pages rather than peek */
	int64 tested;
	int64 passed;

	int nplanes;
	int planes[HNSWF_PREFETCHED_PLANES];
	BlockNumber first; /* of the cell being read */
} HnswfMatcher;

/* The filter may be NULL. */
extern HnswfMatcher hnswf_matcher(HnswfStore *store, const HnswfFilter *filter);
extern HnswfMatcher hnswf_key_matcher(HnswfStore *store, int column,
									  uint64 key);

extern bool hnswf_matches_everything(const HnswfMatcher *matcher);

/* The live, matching slots of a cell, whose number is 0 in a chain. */
extern HnswfSlotMask hnswf_match_slots(HnswfMatcher *matcher, uint32 cell,
									   BlockNumber first);

/*
 * Most of a page's delay is in translating its address.  The first of these
 * starts only that, and so can be under way for many cells at once.
 */
extern void hnswf_prefetch_cell_pages(const HnswfMatcher *matcher, uint32 cell);
extern void hnswf_prefetch_cell_keys(const HnswfMatcher *matcher, uint32 cell);

/* Lists the live, matching nodes of a cell. */
extern int hnswf_match_nodes(HnswfMatcher *matcher, uint32 cell,
							 HnswfNode *nodes);

/* Does not check that the node is live. */
extern bool hnswf_match_node(HnswfMatcher *matcher, HnswfNode node);
extern void hnswf_prefetch_node_keys(const HnswfMatcher *matcher,
									 HnswfNode node);

#endif
