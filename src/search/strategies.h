/*
 * strategies.h
 *	  The table of strategies, and the choice among them.
 */
#ifndef HNSWF_STRATEGIES_H
#define HNSWF_STRATEGIES_H

#include "search/strategy.h"

extern const HnswfStrategyRoutine *
hnswf_strategy_routine(HnswfStrategy strategy);

/* Infinite if the strategy does not apply or would miss the target recall. */
extern double hnswf_strategy_time(const HnswfStrategyRoutine *routine,
								  const HnswfStore *store,
								  const HnswfFilterEstimate *estimate,
								  const HnswfSettings *settings);

/* The fastest strategy of the kind "first" or a later one. */
extern const HnswfStrategyRoutine *hnswf_choose_strategy(
	const HnswfStore *store, const HnswfFilterEstimate *estimate,
	const HnswfSettings *settings, HnswfStrategyKind first, double *time);

#endif
