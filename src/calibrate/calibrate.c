/*
 * calibrate.c
 *	  Measuring how much effort each strategy needs on this index's data.
 *
 * Every strategy can be resumed with more effort, so one search for each sample
 * climbs a ladder of efforts and notes the rung at which each right answer
 * turned up.  Most finish low on the ladder, which keeps this cheap.
 */
#include "postgres.h"

#include <math.h>

#include "commands/vacuum.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "calibrate/calibrate.h"
#include "calibrate/samples.h"
#include "search/strategies.h"
#include "search/sweep.h"
#include "search/walk.h"
#include "store/meta.h"

#define FULL_SAMPLES 320
#define WORK_SAMPLES 24

/* With fewer rows than this, exact is the cheapest strategy anyway. */
#define MIN_ROWS 2000

/* A filter must pass this many rows for its curve to mean anything. */
#define MIN_MATCHES 200

#define RUNGS 80
#define RUNG_RATIO 1.25
#define LOWEST_EFFORT 0.02

/* A traversal that needs more, in the cost model's units, is of no use. */
#define MAX_TRAVERSAL_COST 6e6

/* The point of the curve near the default target. */
#define USUAL_POINT 3

#define MAX_COLD_SHARE 0.5

#define STANDARD_ERRORS 1.5

/* Sums over the samples, for each rung. */
typedef struct Ladder
{
	int samples;
	double misses[RUNGS];
	double squares[RUNGS];
} Ladder;

typedef struct Trial
{
	HnswfStore *store;
	const HnswfSample *samples;
	int nsamples;
	HnswfStrategy strategy;
	int filter; /* or HNSWF_LINKED_TRIAL() */
	MemoryContext context;

	/* The search for the present sample. */
	HnswfSampleFilter sample_filter;
	HnswfMatcher matcher;
	HnswfBeam *beam;
	HnswfSweep *sweep;
} Trial;

static void
start_walk(Trial *trial, const HnswfSample *sample)
{
	const HnswfWalkRules *rules = hnswf_strategy_routine(trial->strategy)->walk;
	int column = trial->filter - HNSWF_LINKED_TRIAL(0);
	HnswfWalkOptions options = {HNSWF_ACORN_LAZY, trial->sample_filter.share,
								.hidden = sample->node};

	if (column >= 0)
	{
		options.subgraph = (HnswfSubgraph){column, sample->keys[column]};
		trial->matcher = hnswf_matcher(
			trial->store,
			hnswf_subgraph_filter(trial->store, options.subgraph));
	}
	hnswf_seed_walk(trial->beam, sample->query, &trial->matcher, rules,
					&options,
					hnswf_descend_for_walk(trial->beam, sample->query, rules));
}

static void
start_search(Trial *trial, const HnswfSample *sample)
{
	bool sweeps = trial->strategy == HNSWF_SWEEP;
	MemoryContext caller;

	hnswf_vacuum_delay_point();
	MemoryContextReset(trial->context);
	caller = MemoryContextSwitchTo(trial->context);

	*hnswf_work(trial->store) = (HnswfWork){0};
	trial->sample_filter = (HnswfSampleFilter){
		trial->filter < HNSWF_CURVE_FILTERS ? pow(10, -trial->filter) : 1,
		sweeps ? sample->node : HNSWF_NO_NODE};
	trial->matcher = hnswf_sample_matcher(trial->store, &trial->sample_filter);
	if (sweeps)
		trial->sweep = hnswf_sweep_create(&trial->matcher, sample->query);
	else
		start_walk(trial, sample);
	MemoryContextSwitchTo(caller);
}

static const HnswfPool *
results(const Trial *trial)
{
	return trial->strategy == HNSWF_SWEEP ? hnswf_sweep_results(trial->sweep)
										  : &trial->beam->found;
}

/* Returns false if more effort would be of no use. */
static bool
search_with(Trial *trial, double effort)
{
	HnswfGoal goal = {.wanted = HNSWF_CURVE_ROWS, .effort = effort};
	HnswfBeamState state;

	if (trial->strategy == HNSWF_SWEEP)
		return hnswf_sweep_advance(trial->sweep, HNSWF_CURVE_ROWS, effort,
								   maintenance_work_mem < INT_MAX / 32
									   ? maintenance_work_mem * 32
									   : INT_MAX / 32);
	do
	{
		if (hnswf_time_walked(trial->store, 0) > MAX_TRAVERSAL_COST)
			return false;
		state = hnswf_beam_run(trial->beam, &goal, 256);
	} while (state == HNSWF_BEAM_PAUSED);
	return state == HNSWF_BEAM_DONE;
}

/* A row that ties with a right answer is as good. */
static int
count_hits(const HnswfPool *found, const HnswfQueue *answer)
{
	uint32 last = hnswf_scored_order(answer->items[answer->n - 1]);
	int hits = 0;

	for (int i = 0; i < found->best.n; i++)
		hits += hnswf_scored_order(~found->best.items[i]) <= last;
	return Min(hits, answer->n);
}

static double
rung_effort(double rung)
{
	return LOWEST_EFFORT * pow(RUNG_RATIO, rung);
}

/* Adds the share of the sample's answer that is missed at each rung. */
static void
climb(Trial *trial, const HnswfSample *sample, Ladder *ladder)
{
	const HnswfQueue *answer = &sample->answers[trial->filter].queue;
	bool can_go_on = true;
	double miss = 1;

	start_search(trial, sample);
	for (int rung = 0; rung < RUNGS && miss > 0; rung++)
	{
		if (can_go_on)
		{
			can_go_on = search_with(trial, rung_effort(rung));
			miss = 1 - (double) count_hits(results(trial), answer) / answer->n;
		}
		ladder->misses[rung] += miss;
		ladder->squares[rung] += miss * miss;
	}
	ladder->samples++;
}

/*
 * The mean, raised by its uncertainty.  That is large where a few queries miss
 * everything, as they do when the data has separate clusters.
 */
static double
likely_miss(const Ladder *ladder, int rung)
{
	double mean = ladder->misses[rung] / ladder->samples;
	double variance = ladder->squares[rung] / ladder->samples - mean * mean;

	return mean + STANDARD_ERRORS * sqrt(Max(variance, 0) / ladder->samples);
}

/* 0 if no effort was enough. */
static float
effort_to_miss(const Ladder *ladder, double allowed)
{
	double before = likely_miss(ladder, 0);

	if (before <= allowed)
		return (float) rung_effort(0);
	for (int rung = 1; rung < RUNGS; rung++)
	{
		double miss = likely_miss(ladder, rung);

		if (miss <= allowed)
			return (float) rung_effort(rung -
									   (allowed - miss) / (before - miss));
		before = miss;
	}
	return 0;
}

static int
full_samples(const Trial *trial)
{
	return trial->nsamples / HNSWF_SAMPLE_STRIDE;
}

/* The samples are in cell order, so a subset has to be spread over them. */
static const HnswfSample *
one_of(const Trial *trial, int i, int n)
{
	if (n > full_samples(trial))
		return &trial->samples[i];
	return &trial->samples[i * full_samples(trial) / n * HNSWF_SAMPLE_STRIDE];
}

static void
measure_work(Trial *trial, int n, HnswfCurve *curve)
{
	const HnswfWork *work = hnswf_work(trial->store);

	curve->sample_effort = (float) LOWEST_EFFORT;
	for (int point = 0; point <= USUAL_POINT; point++)
		curve->sample_effort = Max(curve->sample_effort, curve->effort[point]);

	for (int i = 0; i < n; i++)
	{
		start_search(trial, one_of(trial, i, n));
		search_with(trial, curve->sample_effort);
		curve->distances += (float) work->distances / (float) n;
		curve->lists += (float) work->lists / (float) n;
		curve->cells += (float) work->cells / (float) n;
	}
}

static HnswfCurve
measure_curve(Trial *trial, HnswfStrategy strategy, int filter, int n)
{
	HnswfCurve curve = {{0}};
	Ladder ladder = {0};

	trial->strategy = strategy;
	trial->filter = filter;
	for (int i = 0; i < n; i++)
		if (one_of(trial, i, n)->answers[filter].queue.n > 0)
			climb(trial, one_of(trial, i, n), &ladder);
	if (ladder.samples == 0)
		return curve;

	for (int point = 0; point < HNSWF_CURVE_POINTS; point++)
		curve.effort[point] =
			effort_to_miss(&ladder, hnswf_curve_misses[point]);
	measure_work(trial, Min(n, WORK_SAMPLES), &curve);
	elog(
		DEBUG2,
		"hnswf calibration: %s under filter %d: effort %.0f, %.0f distances, %.0f lists, %.0f cells%s",
		hnswf_strategy_name(strategy), filter, curve.sample_effort,
		curve.distances, curve.lists, curve.cells,
		curve.effort[USUAL_POINT] == 0 ? ", short of the usual target" : "");
	return curve;
}

/*
 * More samples leave less to allow for chance, so there are most where they are
 * cheap, and fewest where a strategy is slow and seldom chosen.  If the index
 * does not fit in memory, a filtered traversal would read a page for most of
 * its nodes, here as in a scan, so it is left out.
 */
static int
samples_for(const Trial *trial, HnswfStrategy strategy, int filter)
{
	bool cold = hnswf_cold_share(trial->store) > MAX_COLD_SHARE;
	int n = full_samples(trial);

	if (strategy == HNSWF_SWEEP && filter == 0)
		return cold ? n / 3 : n;
	if (strategy == HNSWF_SWEEP)
		return cold ? n : trial->nsamples;
	if (strategy == HNSWF_GATE && filter == 0)
		return n;
	if (cold)
		return 0;
	if (filter == 1)
		return strategy == HNSWF_GATE ? n : n / 3;
	return filter == 2 ? n / 6 : 0;
}

/*
 * Without a filter all traversals are gate.  But acorn and fused fall away from
 * it as soon as there is one, so their curves start with no less effort than
 * they need at a tenth.
 */
static HnswfCurve
barely_filtered(const HnswfCurve *gate, const HnswfCurve *at_a_tenth)
{
	HnswfCurve curve = *gate;

	for (int point = 0; point < HNSWF_CURVE_POINTS; point++)
		if (curve.effort[point] > 0)
			curve.effort[point] =
				Max(curve.effort[point], at_a_tenth->effort[point]);
	return curve;
}

static void
measure_curves(HnswfStore *store, HnswfCalibration *calibration)
{
	Trial trial = {.store = store, .beam = hnswf_beam_create(store)};

	trial.nsamples = FULL_SAMPLES * HNSWF_SAMPLE_STRIDE;
	trial.samples = hnswf_draw_samples(store, &trial.nsamples);
	trial.context = AllocSetContextCreate(CurrentMemoryContext, "hnswf trial",
										  ALLOCSET_DEFAULT_SIZES);
	for (int i = 0; i < HNSWF_CURVE_STRATEGIES; i++)
	{
		HnswfStrategy strategy = hnswf_curve_strategies[i];
		HnswfCurve *curves = calibration->curves[i];

		if (strategy == HNSWF_LINKED)
		{
			for (int column = 0; column < hnswf_meta(store)->nlinked; column++)
				curves[column] =
					measure_curve(&trial, strategy, HNSWF_LINKED_TRIAL(column),
								  full_samples(&trial));
			continue;
		}
		for (int filter = 0; filter < HNSWF_CURVE_FILTERS &&
							 calibration->rows >= MIN_MATCHES * pow(10, filter);
			 filter++)
			curves[filter] =
				measure_curve(&trial, strategy, filter,
							  samples_for(&trial, strategy, filter));

		if (strategy == HNSWF_ACORN || strategy == HNSWF_FUSED)
			curves[0] = barely_filtered(
				&calibration->curves[HNSWF_CURVE_GATE][0], &curves[1]);
	}
}

void
hnswf_calibrate(HnswfStore *store, double rows, double freed)
{
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "hnswf calibration", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	HnswfCalibration calibration = {hnswf_cell_count(store), (float) rows,
									(float) Min(freed, rows / 4)};

	if (rows >= MIN_ROWS)
		measure_curves(store, &calibration);
	hnswf_save_calibration(store, &calibration);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

bool
hnswf_calibration_is_stale(const HnswfMeta *meta, double rows)
{
	const HnswfCalibration *last = &meta->calibration;

	if (rows < MIN_ROWS && last->rows < MIN_ROWS)
		return false;
	return !(last->rows >= MIN_ROWS && rows < 2 * last->rows &&
			 rows > last->rows / 2 && last->removed < last->rows / 2);
}
