/*
 * pursue.c
 *	  Running an approximate strategy, and moving on when another is cheaper.
 *
 * Statistics make the first choice.  They can be stale, and they know nothing
 * of where the matches lie, so the keys around the query get a say next, and a
 * traversal keeps watching its pass rate and its work.
 */
#include "postgres.h"

#include <math.h>

#include "utils/memutils.h"

#include "search/pursue.h"

/* Steps between two looks at the cost; the later slices are longer. */
#define FIRST_SLICE 32

/* A traversal gives up at this multiple of what the alternative would cost. */
#define OVERRUN 2.0

#define CELLS_TO_LOOK_AT 3

/* Where statistics and keys differ by more standard deviations, trust keys. */
#define SURPRISE 3.5

/* Below this, a surprise is too unlikely to be worth a descent. */
#define CHEAPER_THAN_LOOKING 40000.0

/* Rows in doubt for each result, beyond which the codes count as a blur. */
#define BLUR 4

/* Rows for each result that make a sweep long, and of those, one to keep. */
#define LONG_SWEEP 800
#define RESERVE_FRACTION 4

float
hnswf_likely_margin(const HnswfPursuit *pursuit, HnswfScored scored)
{
	const HnswfCode *code =
		hnswf_peek_code(pursuit->matcher->store, hnswf_scored_node(scored));

	return pursuit->caution * hnswf_likely_error(pursuit->query, code,
												 hnswf_scored_estimate(scored));
}

/* The tail of a normal error falls as the square of its width rises. */
static float
caution_for_target(void)
{
	return (float) sqrt(1 + log(hnswf_strictness()) / 2);
}

/* Of the subgraphs that hold every match, the smallest is the least gated. */
static void
find_subgraph(HnswfPursuit *pursuit)
{
	const HnswfMatcher *matcher = pursuit->matcher;
	const HnswfMeta *meta = &matcher->store->meta;
	HnswfOutlook *outlook = &pursuit->outlook;
	double smallest = INFINITY;

	outlook->linked_column = -1;
	for (int i = 0; i < meta->nlinked; i++)
	{
		uint64 key;
		double share;

		if (hnswf_filter_fixes_plane(matcher->filter, meta->linked_planes[i],
									 &key, &share) &&
			share < smallest)
		{
			smallest = share;
			pursuit->route.subgraph = (HnswfSubgraph){i, key};
			outlook->linked_column = i;
			outlook->within_subgraph =
				outlook->selectivity / Max(share, outlook->selectivity);
		}
	}
}

static bool
is_surprise(double passed, double tested, double selectivity)
{
	double expected = tested * selectivity;

	return fabs(passed - expected) >
		   SURPRISE * sqrt(expected * (1 - selectivity)) + 2;
}

/* Tests the keys of a few cells near the query, and may choose again. */
static void
look_at_cells(HnswfPursuit *pursuit, const uint32 *cells, int n)
{
	HnswfMatcher *matcher = pursuit->matcher;
	HnswfOutlook *outlook = &pursuit->outlook;
	bool surprised = false;
	double densest = 0;
	double cost;

	for (int i = 0; i < n; i++)
	{
		int64 before = matcher->tested;
		HnswfNode nodes[HNSWF_MAX_SLOTS];
		int passed = hnswf_match_nodes(matcher, cells[i], nodes);
		double tested = (double) (matcher->tested - before);

		surprised |= is_surprise(passed, tested, outlook->selectivity);
		densest = Max(densest, passed / Max(tested, 1));
	}
	if (!surprised)
		return;

	/* The matches are clustered, or the statistics are wrong. */
	outlook->nearby =
		((double) matcher->passed + 0.5) / ((double) matcher->tested + 0.5);
	outlook->density = matcher->passed > 0 ? densest : outlook->selectivity;
	pursuit->strategy =
		hnswf_choose(matcher->store, outlook, HNSWF_GATE, &cost);
}

static void
look_around_landing(HnswfPursuit *pursuit)
{
	const HnswfQueue *nearest = &pursuit->beam->distinct.best;
	int n = Min(nearest->n, CELLS_TO_LOOK_AT);
	uint32 cells[CELLS_TO_LOOK_AT];

	for (int i = 0; i < n; i++)
		cells[i] = hnswf_node_cell(hnswf_scored_node(~nearest->items[i]));
	look_at_cells(pursuit, cells, n);
}

/* A sweep knows the nearest cells without a descent. */
static void
look_ahead_of_sweep(HnswfPursuit *pursuit)
{
	uint32 cells[CELLS_TO_LOOK_AT];
	int n = 0;

	pursuit->sweep = hnswf_sweep_create(pursuit->matcher, pursuit->query);
	while (n < CELLS_TO_LOOK_AT &&
		   (cells[n] = hnswf_nth_cell(pursuit->sweep->order, n)) != 0)
		n++;
	look_at_cells(pursuit, cells, n);
}

static bool
is_traversal(HnswfStrategy strategy)
{
	return strategy != HNSWF_SWEEP && strategy != HNSWF_EXACT;
}

static void
start_graph(HnswfPursuit *pursuit, bool look)
{
	HnswfMatcher *matcher = pursuit->matcher;
	HnswfNode landing;

	pursuit->beam = hnswf_beam_create(matcher->store);
	landing = hnswf_land(pursuit->beam, pursuit->query, pursuit->strategy);
	if (look && landing != HNSWF_NO_NODE)
		look_around_landing(pursuit);
	if (!is_traversal(pursuit->strategy))
		return;

	pursuit->goal.width = hnswf_ef_search;
	pursuit->route.strategy = pursuit->strategy;
	pursuit->route.selectivity = pursuit->outlook.selectivity;
	pursuit->route.expansion = hnswf_acorn_expansion;
	hnswf_traverse(pursuit->beam, pursuit->query, matcher, &pursuit->route,
				   landing);
}

HnswfPursuit *
hnswf_pursuit_create(HnswfMatcher *matcher, const HnswfQuery *query,
					 double selectivity, Size memory)
{
	HnswfPursuit *pursuit = palloc0(sizeof(HnswfPursuit));
	HnswfStrategy strategy = hnswf_strategy;
	bool look = false;
	double cost;

	pursuit->matcher = matcher;
	pursuit->query = query;
	pursuit->memory = memory;
	pursuit->caution = caution_for_target();
	pursuit->forced = strategy != HNSWF_AUTO;
	pursuit->outlook =
		(HnswfOutlook){hnswf_estimated_rows(&matcher->store->meta),
					   HNSWF_CURVE_ROWS, selectivity, selectivity, selectivity};
	pursuit->outlook.cold_share = hnswf_cold_share(matcher->store);
	find_subgraph(pursuit);

	if (strategy == HNSWF_LINKED && pursuit->outlook.linked_column < 0)
		strategy = HNSWF_GATE;
	if (strategy == HNSWF_AUTO)
	{
		strategy =
			hnswf_choose(matcher->store, &pursuit->outlook, HNSWF_GATE, &cost);
		look = !hnswf_matches_everything(matcher) &&
			   (strategy != HNSWF_EXACT || cost > CHEAPER_THAN_LOOKING);
	}
	pursuit->first_strategy = pursuit->strategy = strategy;

	if (look && strategy == HNSWF_SWEEP)
	{
		look_ahead_of_sweep(pursuit);
		look = false;
	}
	if (look || is_traversal(pursuit->strategy))
		start_graph(pursuit, look);
	return pursuit;
}

/* The farthest estimate that could still turn out to be among the results. */
static HnswfScored
edge_of_doubt(HnswfPursuit *pursuit, const HnswfPool *found)
{
	return hnswf_scored(hnswf_scored_estimate(found->bound) +
							hnswf_likely_margin(pursuit, found->bound),
						HNSWF_NO_NODE);
}

/*
 * If the codes cannot tell the results from many other rows, returns where the
 * last of those is in the pool, and otherwise 0.  The order of such rows is
 * noise, and so are the links among them, which were chosen by the same codes.
 */
static int
end_of_blur(HnswfPursuit *pursuit, const HnswfPool *found)
{
	HnswfScored edge = edge_of_doubt(pursuit, found);
	int in_doubt = 0;
	int last = 0;

	for (int i = 0; i < found->all.n; i++)
	{
		if (found->all.items[i] < edge)
		{
			in_doubt++;
			last = i;
		}
	}
	return in_doubt > BLUR * found->size ? last : 0;
}

/* Revises the outlook by the share of the reached nodes that matched. */
static void
observe_pass_rate(HnswfPursuit *pursuit)
{
	const HnswfBeam *beam = pursuit->beam;
	HnswfOutlook *outlook = &pursuit->outlook;
	double *rate = pursuit->strategy == HNSWF_LINKED ? &outlook->within_subgraph
													 : &outlook->nearby;

	/* The earlier belief weighs as much as one match. */
	if (pursuit->strategy == HNSWF_GATE || pursuit->strategy == HNSWF_LINKED)
		*rate = (beam->found.all.n + 1) / ((double) beam->reached + 1 / *rate);
}

static double
effort_needed(const HnswfPursuit *pursuit)
{
	const HnswfOutlook *outlook = &pursuit->outlook;
	HnswfStrategy strategy = pursuit->strategy;
	HnswfTask task = {outlook->wanted, outlook->nearby, outlook->linked_column};

	if (strategy == HNSWF_LINKED)
		task.selectivity = outlook->within_subgraph;
	if (strategy == HNSWF_POST)
	{
		strategy = HNSWF_GATE;
		task.selectivity = 1;
	}
	return hnswf_forecast(&pursuit->matcher->store->meta, strategy, &task)
		.effort;
}

/* Would giving up the traversal now be cheaper than finishing it? */
static bool
should_move_on(const HnswfPursuit *pursuit)
{
	const HnswfStore *store = pursuit->matcher->store;
	double spent = hnswf_work_cost(store, pursuit->outlook.cold_share);
	double total =
		hnswf_strategy_cost(store, pursuit->strategy, &pursuit->outlook);
	double instead;

	hnswf_choose(store, &pursuit->outlook, HNSWF_SWEEP, &instead);
	return total - spent > instead || spent > OVERRUN * instead;
}

/*
 * The effort must suit the pass rate that it led to, and the beam must span
 * the doubt.  Returns whether the goal has moved.
 */
static bool
revise_goal(HnswfPursuit *pursuit)
{
	HnswfGoal *goal = &pursuit->goal;

	if (goal->width > 0)
		return false;
	goal->at_least = edge_of_doubt(pursuit, &pursuit->beam->found);
	return hnswf_beam_next(pursuit->beam) < goal->at_least ||
		   effort_needed(pursuit) > goal->effort * 1.1;
}

static bool
run_graph(HnswfPursuit *pursuit, int wanted)
{
	HnswfBeam *beam = pursuit->beam;

	if (!pursuit->forced && beam->reached > 0 && should_move_on(pursuit))
		return false;
	pursuit->goal.wanted = wanted;

	for (;;)
	{
		HnswfBeamState state;

		pursuit->goal.effort = effort_needed(pursuit);
		state = hnswf_beam_run(beam, &pursuit->goal,
							   Max(beam->reached / 2, FIRST_SLICE));

		observe_pass_rate(pursuit);
		if (state == HNSWF_BEAM_STRANDED)
			return pursuit->forced && hnswf_pool_is_full(&beam->found);
		if (state == HNSWF_BEAM_SETTLED && !revise_goal(pursuit))
			return pursuit->forced || end_of_blur(pursuit, &beam->found) == 0;
		if (hnswf_beam_memory(beam) > pursuit->memory / 2 ||
			(!pursuit->forced && should_move_on(pursuit)))
			return false;
	}
}

/* A long sweep goes on to keep only the rows that a later stage may want. */
static bool
sweep_within_memory(HnswfPursuit *pursuit, int wanted, double patience)
{
	int max_rows =
		(int) (Min(pursuit->memory, MaxAllocSize) / (4 * sizeof(HnswfScored)));
	int many = (int) Min(max_rows / 8, (int64) LONG_SWEEP * wanted);
	int reserve = many / RESERVE_FRACTION;
	HnswfSweep *sweep = pursuit->sweep;

	for (int kept = many; BLUR * wanted <= reserve && kept <= max_rows / 2;
		 kept *= 2)
	{
		if (sweep->found.all.n >= kept)
			continue;
		if (hnswf_sweep_run(sweep, wanted, patience, kept))
			return true;
		if (sweep->found.all.n < kept || end_of_blur(pursuit, &sweep->found))
			break;
		hnswf_sweep_set_ceiling(sweep, reserve);
	}
	return hnswf_sweep_run(sweep, wanted, patience, max_rows);
}

static bool
run_sweep(HnswfPursuit *pursuit, int wanted)
{
	const HnswfMeta *meta = &pursuit->matcher->store->meta;
	HnswfSweep *sweep;
	double patience = 0;

	if (pursuit->sweep == NULL)
		pursuit->sweep = hnswf_sweep_create(pursuit->matcher, pursuit->query);
	sweep = pursuit->sweep;

	/* The patience must suit the density that it led to, and outlast a blur. */
	while (sweep_within_memory(pursuit, wanted, patience))
	{
		HnswfTask task = {wanted, hnswf_sweep_density(sweep)};
		double needed = hnswf_forecast(meta, HNSWF_SWEEP, &task).effort;

		if (needed > patience * 1.1)
		{
			patience = needed;
			continue;
		}
		sweep->at_least = 2 * end_of_blur(pursuit, &sweep->found);
		if (sweep->found.all.n >= sweep->at_least)
			return true;
	}
	return hnswf_sweep_is_complete(sweep);
}

const HnswfPool *
hnswf_pursue(HnswfPursuit *pursuit, int wanted)
{
	double cost;

	pursuit->outlook.wanted = wanted;
	if (is_traversal(pursuit->strategy))
	{
		if (run_graph(pursuit, wanted))
			return &pursuit->beam->found;
		pursuit->strategy =
			pursuit->forced
				? HNSWF_EXACT
				: hnswf_choose(pursuit->matcher->store, &pursuit->outlook,
							   HNSWF_SWEEP, &cost);
	}
	if (pursuit->strategy == HNSWF_SWEEP && run_sweep(pursuit, wanted))
		return &pursuit->sweep->found;

	pursuit->strategy = HNSWF_EXACT;
	return NULL;
}
