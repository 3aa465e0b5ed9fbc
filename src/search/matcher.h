/*
 * matcher.h
 *	  Which of the stored rows a search is looking for.
 */
#ifndef HNSWF_MATCHER_H
#define HNSWF_MATCHER_H

#include "filter/filter.h"
#include "store/keys.h"

/*
 * A condition that is not on the keys.  It removes the failing slots from a
 * mask of a cell, whose number is 0 in a chain.  No lock is held.
 */
typedef struct HnswfSlotTest
{
	void (*apply)(void *arg, uint32 cell, BlockNumber first,
				  HnswfSlotMask *mask);
	void *arg;
} HnswfSlotTest;

typedef struct HnswfMatcher
{
	HnswfKeyReader keys;
	const HnswfFilter *filter; /* or NULL */
	HnswfSlotTest extra;	   /* applied after the filter, if set */
	int64 tested;
	int64 passed;
} HnswfMatcher;

extern HnswfMatcher hnswf_matcher(HnswfStore *store, const HnswfFilter *filter);

static inline bool
hnswf_matches_everything(const HnswfMatcher *matcher)
{
	return matcher->filter == NULL && matcher->extra.apply == NULL;
}

/* The live, matching slots of a cell, whose number is 0 in a chain. */
extern HnswfSlotMask hnswf_match_slots(HnswfMatcher *matcher, uint32 cell,
									   BlockNumber first);

/* Lists the live, matching nodes of a cell. */
extern int hnswf_match_nodes(HnswfMatcher *matcher, uint32 cell,
							 HnswfNode *nodes);

/* Does not check that the node is live. */
extern bool hnswf_match_node(HnswfMatcher *matcher, HnswfNode node);

#endif
