/*
 * strategies.c
 *	  The table of strategies, and the choice among them.
 *
 * gate		scores every neighbor, and admits the matches to the results.
 * acorn	scores only matches, and crosses failing neighbors to find more.
 * fused	scores the matches, and a few failing neighbors to route by.
 * linked	is gate within the subgraph of one value of a linked column.
 * post		walks without the filter, which is then applied to the results.
 * sweep	scores the matches of the nearest cells.
 * exact	scores every match; see exact.h.
 */
#include "postgres.h"

#include <math.h>

#include "search/acorn.h"
#include "search/gate.h"
#include "search/strategies.h"
#include "search/sweep.h"
#include "search/walk.h"

static bool
always(const HnswfFilterEstimate *estimate, const HnswfSettings *settings)
{
	return true;
}

static bool
never(const HnswfFilterEstimate *estimate, const HnswfSettings *settings)
{
	return false;
}

/* acorn and fused are calibrated for matches that are evenly scattered. */
static bool
matches_are_scattered(const HnswfFilterEstimate *estimate,
					  const HnswfSettings *settings)
{
	return estimate->selectivity < 0.5 &&
		   estimate->nearby == estimate->selectivity;
}

static bool
has_subgraph(const HnswfFilterEstimate *estimate, const HnswfSettings *settings)
{
	return estimate->linked_column >= 0;
}

static bool
sweep_is_enabled(const HnswfFilterEstimate *estimate,
				 const HnswfSettings *settings)
{
	return settings->enable_sweep;
}

#define WALK_FUNCTIONS                                                         \
	hnswf_walk_start, hnswf_walk_nearest_cells, hnswf_walk_run

/* exact is run by search.c, since it also ends every other search. */
static const HnswfStrategyRoutine routines[HNSWF_NUM_STRATEGIES] = {
	[HNSWF_GATE] = {HNSWF_GATE, HNSWF_KIND_WALK, always, hnswf_walk_time,
					WALK_FUNCTIONS, &hnswf_gate_rules},
	[HNSWF_ACORN] = {HNSWF_ACORN, HNSWF_KIND_WALK, matches_are_scattered,
					 hnswf_walk_time, WALK_FUNCTIONS, &hnswf_acorn_rules},
	[HNSWF_FUSED] = {HNSWF_FUSED, HNSWF_KIND_WALK, matches_are_scattered,
					 hnswf_walk_time, WALK_FUNCTIONS, &hnswf_fused_rules},
	[HNSWF_LINKED] = {HNSWF_LINKED, HNSWF_KIND_WALK, has_subgraph,
					  hnswf_subgraph_walk_time, WALK_FUNCTIONS,
					  &hnswf_linked_rules},
	[HNSWF_POST] = {HNSWF_POST, HNSWF_KIND_WALK, never, hnswf_walk_time,
					WALK_FUNCTIONS, &hnswf_post_rules, true},
	[HNSWF_SWEEP] = {HNSWF_SWEEP, HNSWF_KIND_SWEEP, sweep_is_enabled,
					 hnswf_sweep_time, hnswf_sweep_start,
					 hnswf_sweep_nearest_cells, hnswf_sweep_run},
	[HNSWF_EXACT] = {HNSWF_EXACT, HNSWF_KIND_EXACT, always, hnswf_exact_time}};

const HnswfStrategyRoutine *
hnswf_strategy_routine(HnswfStrategy strategy)
{
	Assert(strategy != HNSWF_AUTO);
	return &routines[strategy];
}

double
hnswf_strategy_time(const HnswfStrategyRoutine *routine,
					const HnswfStore *store,
					const HnswfFilterEstimate *estimate,
					const HnswfSettings *settings)
{
	if (!routine->applies(estimate, settings))
		return INFINITY;
	return routine->time(store, routine->strategy, estimate);
}

const HnswfStrategyRoutine *
hnswf_choose_strategy(const HnswfStore *store,
					  const HnswfFilterEstimate *estimate,
					  const HnswfSettings *settings, HnswfStrategyKind first,
					  double *time)
{
	const HnswfStrategyRoutine *best = &routines[HNSWF_EXACT];

	*time = hnswf_strategy_time(best, store, estimate, settings);
	for (HnswfStrategy strategy = HNSWF_AUTO + 1;
		 strategy < HNSWF_NUM_STRATEGIES; strategy++)
	{
		const HnswfStrategyRoutine *routine = &routines[strategy];
		double its_time;

		if (routine->kind < first || routine->kind == HNSWF_KIND_EXACT)
			continue;
		its_time = hnswf_strategy_time(routine, store, estimate, settings);
		if (its_time < *time)
		{
			*time = its_time;
			best = routine;
		}
	}
	return best;
}
