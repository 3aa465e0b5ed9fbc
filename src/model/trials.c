/*
 * trials.c
 *	  The kinds of search that calibration tries.
 */
#include "postgres.h"

#include <math.h>

#include "model/trials.h"

/* An index that has grown by more is searched as if it had no calibration. */
#define MAX_GROWTH 3

/* Cells that were emptier than this may have filled up since, unnoticed. */
#define LEAST_FILL 0.5

const double hnswf_target_misses[HNSWF_TARGETS] = {0.05, 0.01};

/*
 * More samples leave less to allow for chance, so there are most where they are
 * cheap, and fewest where a strategy is slow or seldom chosen.  A strategy's
 * filters get narrower from each trial to the next.
 */
const HnswfTrial hnswf_trials[HNSWF_TRIALS] = {
	{HNSWF_SWEEP, 10, 1, 0.125},	{HNSWF_SWEEP, 10, 0.1, 0.75},
	{HNSWF_SWEEP, 10, 0.01, 1},		{HNSWF_SWEEP, 10, 0.001, 1},
	{HNSWF_SWEEP, 100, 0.1, 0.125}, {HNSWF_GATE, 10, 1, 0.5},
	{HNSWF_GATE, 10, 0.3, 0.25},	{HNSWF_GATE, 10, 0.1, 0.125},
	{HNSWF_GATE, 100, 1, 0.0625},	{HNSWF_ACORN, 10, 0.3, 0.125},
	{HNSWF_ACORN, 10, 0.1, 0.0625}, {HNSWF_FUSED, 10, 0.3, 0.125},
	{HNSWF_FUSED, 10, 0.1, 0.0625}, {HNSWF_LINKED, 10, 1, 0.5, 0},
	{HNSWF_LINKED, 10, 1, 0.5, 1},	{HNSWF_LINKED, 10, 1, 0.5, 2},
	{HNSWF_LINKED, 10, 1, 0.5, 3}};

double
hnswf_estimated_rows(const HnswfMeta *meta)
{
	const HnswfCalibration *calibration = &meta->calibration;
	double slots = (double) meta->ncells * meta->capacity;
	double fill = (1 + LEAST_FILL) / 2;

	if (calibration->cells > 0 && calibration->rows >= 1)
		fill =
			calibration->rows / ((double) calibration->cells * meta->capacity);
	return slots * Min(Max(fill, LEAST_FILL), 1);
}

double
hnswf_growth(const HnswfMeta *meta)
{
	return hnswf_estimated_rows(meta) / Max(meta->calibration.rows, 1);
}

static bool
has_result(const HnswfMeta *meta, int trial)
{
	const HnswfTrialResult *result = &meta->calibration.results[trial];

	return result->distances >= 1 && result->lists >= 0 && result->cells >= 0 &&
		   result->strict_work > 0;
}

bool
hnswf_trial_is_measured(const HnswfMeta *meta, int trial)
{
	return has_result(meta, trial) && hnswf_growth(meta) <= MAX_GROWTH;
}

HnswfTrialRange
hnswf_trials_around(const HnswfMeta *meta, HnswfStrategy strategy,
					double selectivity)
{
	HnswfTrialRange range = {-1, -1, 0};

	for (int i = 0; i < HNSWF_TRIALS; i++)
	{
		if (hnswf_trials[i].strategy != strategy ||
			hnswf_trials[i].wanted != HNSWF_USUAL_ROWS ||
			!hnswf_trial_is_measured(meta, i))
			continue;
		range.narrower = i;
		if (hnswf_trials[i].selectivity >= selectivity || range.wider < 0)
			range.wider = i;
		if (hnswf_trials[i].selectivity <= selectivity)
			break;
	}
	if (range.wider != range.narrower)
	{
		double wider = hnswf_trials[range.wider].selectivity;

		range.position = log(selectivity / wider) /
						 log(hnswf_trials[range.narrower].selectivity / wider);
	}
	return range;
}

int
hnswf_linked_trial(const HnswfMeta *meta, int column)
{
	int trial = HNSWF_TRIALS - HNSWF_MAX_LINK_COLUMNS + column;

	Assert(hnswf_trials[trial].linked_column == column);
	return hnswf_trial_is_measured(meta, trial) ? trial : -1;
}

/* All walks are taken to respond to more rows as gate does. */
int
hnswf_deep_trial(const HnswfMeta *meta, HnswfStrategy strategy)
{
	for (int i = 0; i < HNSWF_TRIALS; i++)
		if (hnswf_trials[i].wanted > HNSWF_USUAL_ROWS &&
			(hnswf_trials[i].strategy == HNSWF_SWEEP) ==
				(strategy == HNSWF_SWEEP))
			return hnswf_trial_is_measured(meta, i) ? i : -1;
	return -1;
}

double
hnswf_target_position(double target_recall)
{
	return log((1 - target_recall) / hnswf_target_misses[0]) /
		   log(hnswf_target_misses[1] / hnswf_target_misses[0]);
}
