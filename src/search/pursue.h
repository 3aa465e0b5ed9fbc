/*
 * pursue.h
 *	  Running an approximate strategy, and moving on when another is cheaper.
 */
#ifndef HNSWF_PURSUE_H
#define HNSWF_PURSUE_H

#include "search/choose.h"
#include "search/sweep.h"
#include "search/traverse.h"

typedef struct HnswfPursuit
{
	HnswfMatcher *matcher;
	const HnswfQuery *query;
	Size memory;
	float caution; /* widens the likely errors for a high target */

	bool forced;
	HnswfStrategy first_strategy;
	HnswfStrategy strategy; /* moves one way: traversal, sweep, exact */
	HnswfOutlook outlook;
	HnswfRoute route;

	HnswfBeam *beam;
	HnswfGoal goal;
	HnswfSweep *sweep;
} HnswfPursuit;

/* Chooses a strategy, and starts it unless it is exact. */
extern HnswfPursuit *hnswf_pursuit_create(HnswfMatcher *matcher,
										  const HnswfQuery *query,
										  double selectivity, Size memory);

/*
 * Spends the effort that "wanted" rows need, and returns all that the present
 * strategy has found: at least that many.  Returns NULL once the strategy has
 * become exact.
 */
extern const HnswfPool *hnswf_pursue(HnswfPursuit *pursuit, int wanted);

/* How far off a node's estimate is likely to be, at most. */
extern float hnswf_likely_margin(const HnswfPursuit *pursuit,
								 HnswfScored scored);

#endif
