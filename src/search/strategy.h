/*
 * strategy.h
 *	  What a strategy of approximate search is given, and what it provides.
 */
#ifndef HNSWF_STRATEGY_H
#define HNSWF_STRATEGY_H

#include "graph/pool.h"
#include "model/evidence.h"
#include "model/times.h"
#include "search/matcher.h"
#include "search/subgraph.h"

typedef struct HnswfStrategyRoutine HnswfStrategyRoutine;
typedef struct HnswfWalkRules HnswfWalkRules;

/* Decides in place of the thresholds when a search stops, to calibrate them. */
typedef struct HnswfObserver
{
	bool (*may_stop)(struct HnswfObserver *observer, const HnswfPool *found,
					 const HnswfEvidence *evidence);
	HnswfNode hidden; /* to keep out of a walk, or HNSWF_NO_NODE */
} HnswfObserver;

/* What the strategies of one search share. */
typedef struct HnswfSearchContext
{
	HnswfMatcher *matcher;
	const HnswfQuery *query;
	HnswfSettings settings;
	Size memory;
	float error_scale; /* widens the codes' likely errors for a high target */

	const HnswfStrategyRoutine *strategy; /* the present one */
	HnswfFilterEstimate estimate;		  /* strategies revise it as they go */
	HnswfSubgraph subgraph;				  /* if estimate.linked_column >= 0 */
	HnswfObserver *observer;			  /* NULL in a scan */

	/* The estimate for a row that has nothing to do with the query. */
	bool knows_typical;
	float typical;
} HnswfSearchContext;

/* Strategies of one kind share a state.  A search moves only to later kinds. */
typedef enum HnswfStrategyKind
{
	HNSWF_KIND_WALK,
	HNSWF_KIND_SWEEP,
	HNSWF_KIND_EXACT
} HnswfStrategyKind;

typedef enum HnswfRunResult
{
	HNSWF_RUN_DONE,	  /* it has the wanted rows, at the target recall */
	HNSWF_RUN_PAUSED, /* run it again, unless another kind is faster by now */
	HNSWF_RUN_FAILED  /* it cannot get them */
} HnswfRunResult;

struct HnswfStrategyRoutine
{
	HnswfStrategy strategy;
	HnswfStrategyKind kind;

	/* May "auto" choose it, and how long would it take? */
	bool (*applies)(const HnswfFilterEstimate *estimate,
					const HnswfSettings *settings);
	HnswfTimeEstimator *time;

	/* Finds where the query lies, and allocates the state in this context. */
	void *(*start)(HnswfSearchContext *context);

	/* Lists up to "max" cells near the query.  Only before the first run. */
	int (*nearest_cells)(void *state, uint32 *cells, int max);

	/* Looks for estimate.wanted rows, and points to all that it has found. */
	HnswfRunResult (*run)(void *state, const HnswfPool **found);

	const HnswfWalkRules *walk; /* for HNSWF_KIND_WALK */
	bool ignores_filter;		/* so that its results have yet to be tested */
};

static inline HnswfStore *
hnswf_search_store(const HnswfSearchContext *context)
{
	return context->matcher->keys.store;
}

static inline bool
hnswf_strategy_is_forced(const HnswfSearchContext *context)
{
	return context->settings.strategy != HNSWF_AUTO;
}

#endif
