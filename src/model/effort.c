/*
 * effort.c
 *	  How hard a strategy must try, and how much work that is.
 *
 * Curves are measured only for ten rows and a few selectivities.  But finding k
 * rows under a filter that passes a share s means covering the k / s nearest
 * rows of all, just as finding ten under 10 s / k does.  Between and beyond the
 * measurements, everything is taken to follow a power law.
 */
#include "postgres.h"

#include <math.h>

#include "model/effort.h"

const double hnswf_curve_misses[HNSWF_CURVE_POINTS] = {0.3,	  0.1,	0.05,
													   0.025, 0.01, 0.004};

const HnswfStrategy hnswf_curve_strategies[HNSWF_CURVE_STRATEGIES] = {
	[HNSWF_CURVE_GATE] = HNSWF_GATE,
	[HNSWF_CURVE_ACORN] = HNSWF_ACORN,
	[HNSWF_CURVE_FUSED] = HNSWF_FUSED,
	[HNSWF_CURVE_LINKED] = HNSWF_LINKED,
	[HNSWF_CURVE_SWEEP] = HNSWF_SWEEP};

/* What the default target allows. */
#define USUAL_MISS 0.05

/*
 * We aim to miss only this share of what the target allows.  The rest covers
 * rows lost in reranking, the gaps between curves, and queries that are less
 * like the table's rows than those are like each other.
 */
#define CAUTION 0.7

/* Those losses fall more slowly than the target's, so a high one gets more. */
#define STRICTNESS_EXPONENT 0.25

/* Effort rises about as these powers of 1 / miss and of the index's size. */
#define MISS_EXPONENT 1.0
#define GRAPH_GROWTH_EXPONENT 0.25
#define SWEEP_GROWTH_EXPONENT 0.6

/* Replacing a share of the rows adds this many times that share of effort. */
#define WEAR 1.5

/*
 * Clusters that each fit a cell need next to no effort, until they outgrow it.
 * So each doubling also adds this much, and after a few the curves are void.
 */
#define GRAPH_EFFORT_PER_DOUBLING 8
#define SWEEP_CELLS_PER_DOUBLING 2
#define MAX_GROWTH 3

/* Cells that were emptier than this may have filled up since, unnoticed. */
#define LEAST_FILL 0.5

/* The work of an adaptive beam rises about as this power of its effort. */
#define BEAM_WORK_EXPONENT 0.5

/* What a tenth of the selectivity does to the effort, at worst. */
#define THINNING 0.35

/* An index that was never calibrated is taken to be like a hard one. */
#define ASSUMED_CELLS 1500
#define ASSUMED_ROWS_PER_SLOT 0.75
static const HnswfCurve assumed_gate = {
	{5, 60, 180, 450, 1200, 3000}, 350, 4000, 300, 0};
static const HnswfCurve assumed_sweep = {
	{1000, 8000, 25000, 50000, 90000, 150000}, 40000, 60000, 0, 300};

double
hnswf_estimated_rows(const HnswfMeta *meta)
{
	const HnswfCalibration *calibration = &meta->calibration;
	double slots = (double) meta->ncells * meta->capacity;
	double fill;

	if (calibration->cells == 0 || !(calibration->rows >= 1))
		return slots * ASSUMED_ROWS_PER_SLOT;
	fill = calibration->rows / ((double) calibration->cells * meta->capacity);
	return slots * Min(Max(fill, LEAST_FILL), 1);
}

static const HnswfCurve *
curve_of(const HnswfMeta *meta, HnswfStrategy strategy, int filter)
{
	int kind = 0;

	while (hnswf_curve_strategies[kind] != strategy)
		kind++;
	return &meta->calibration.curves[kind][filter];
}

static double
growth_of(const HnswfMeta *meta)
{
	return hnswf_estimated_rows(meta) / Max(meta->calibration.rows, 1);
}

/* Also false for the NaNs and negative numbers of a damaged page. */
static bool
is_measured(const HnswfMeta *meta, HnswfStrategy strategy, int filter)
{
	const HnswfCurve *curve = curve_of(meta, strategy, filter);

	return curve->sample_effort > 0 && curve->distances >= 1 &&
		   curve->lists >= 0 && curve->cells >= 0 &&
		   growth_of(meta) <= MAX_GROWTH;
}

static double
between(double from, double to, double fraction)
{
	return from > 0 && to > 0 ? from * pow(to / from, fraction)
							  : from + (to - from) * fraction;
}

static double
effort_for_miss(const HnswfCurve *curve, double miss, bool *reached)
{
	const double *misses = hnswf_curve_misses;
	int last = -1;

	while (last + 1 < HNSWF_CURVE_POINTS && curve->effort[last + 1] > 0)
	{
		last++;
		if (misses[last] > miss)
			continue;
		*reached = true;
		if (last == 0)
			return curve->effort[0];
		return between(curve->effort[last - 1], curve->effort[last],
					   log(miss / misses[last - 1]) /
						   log(misses[last] / misses[last - 1]));
	}

	/* Beyond a whole curve is uncharted; beyond a cut one is out of reach. */
	*reached = last == HNSWF_CURVE_POINTS - 1;
	if (last < 0)
		return curve->sample_effort;
	return curve->effort[last] * pow(misses[last] / miss, MISS_EXPONENT);
}

double
hnswf_strictness(double target)
{
	return Max(USUAL_MISS / (1 - target), 1);
}

static double
allowed_miss(double target)
{
	return CAUTION * (1 - target) /
		   pow(hnswf_strictness(target), STRICTNESS_EXPONENT);
}

static void
scale_work(HnswfWorkEstimate *work, double scale)
{
	work->distances *= scale;
	work->lists *= scale;
	work->cells *= scale;
}

static HnswfWorkEstimate
read_curve(const HnswfMeta *meta, double target, const HnswfCurve *curve,
		   HnswfStrategy strategy, double growth, double extra_effort)
{
	HnswfWorkEstimate work = {false, 0, curve->distances, curve->lists,
							  curve->cells};
	double ratio;

	work.effort =
		effort_for_miss(curve, allowed_miss(target), &work.reaches_target);
	if (growth != 1)
		work.effort *=
			pow(growth, strategy == HNSWF_SWEEP ? SWEEP_GROWTH_EXPONENT
												: GRAPH_GROWTH_EXPONENT);
	work.effort += extra_effort;
	if (meta->calibration.removed > 0 && meta->calibration.rows > 0)
		work.effort *=
			1 +
			WEAR * Min(meta->calibration.removed / meta->calibration.rows, 1);

	/* Some of the work, such as finding the results, comes with any effort. */
	ratio = work.effort / curve->sample_effort;
	if (strategy != HNSWF_SWEEP && meta->metric != HNSWF_INNER_PRODUCT)
		ratio = pow(ratio, BEAM_WORK_EXPONENT);
	scale_work(&work, 0.3 + 0.7 * ratio);
	return work;
}

static HnswfWorkEstimate
read_calibrated(const HnswfMeta *meta, double target, HnswfStrategy strategy,
				int filter)
{
	const HnswfCurve *curve = curve_of(meta, strategy, filter);
	double growth = growth_of(meta);
	double per_doubling = GRAPH_EFFORT_PER_DOUBLING;

	if (growth < 1.001)
		return read_curve(meta, target, curve, strategy, 1, 0);
	if (strategy == HNSWF_SWEEP)
		per_doubling =
			SWEEP_CELLS_PER_DOUBLING * meta->capacity / pow(10, filter);
	return read_curve(meta, target, curve, strategy, growth,
					  per_doubling * log2(growth));
}

/* Extends an estimate to a filter that is "decades" more selective. */
static HnswfWorkEstimate
thin_out(HnswfWorkEstimate work, HnswfStrategy strategy, double decades)
{
	double kept;

	if (decades == 0)
		return work;
	if (strategy == HNSWF_ACORN || strategy == HNSWF_FUSED)
	{
		work.reaches_target = false;
		return work;
	}

	kept = pow(THINNING, decades);
	work.effort *= kept;
	scale_work(&work, kept * pow(10, decades));
	if (strategy == HNSWF_SWEEP)
		work.distances /= pow(10, decades);
	return work;
}

static HnswfWorkEstimate
blend(HnswfWorkEstimate from, HnswfWorkEstimate to, double fraction)
{
	return (HnswfWorkEstimate){from.reaches_target && to.reaches_target,
							   between(from.effort, to.effort, fraction),
							   between(from.distances, to.distances, fraction),
							   between(from.lists, to.lists, fraction),
							   between(from.cells, to.cells, fraction)};
}

/* The estimate for ten rows. */
static HnswfWorkEstimate
estimate_ten(const HnswfMeta *meta, double target, HnswfStrategy strategy,
			 double selectivity)
{
	double decades = selectivity < 1 ? -log10(Max(selectivity, 1e-12)) : 0;
	int filter = 0;
	HnswfWorkEstimate work;

	if (!is_measured(meta, strategy, 0))
		return thin_out(
			read_curve(meta, target,
					   strategy == HNSWF_SWEEP ? &assumed_sweep : &assumed_gate,
					   strategy, (double) Max(meta->ncells, 1) / ASSUMED_CELLS,
					   0),
			strategy, decades);

	for (; filter + 1 < HNSWF_CURVE_FILTERS && decades > filter &&
		   is_measured(meta, strategy, filter + 1);
		 filter++)
	{
		if (decades < filter + 1)
			return blend(read_calibrated(meta, target, strategy, filter),
						 read_calibrated(meta, target, strategy, filter + 1),
						 decades - filter);
	}
	work = read_calibrated(meta, target, strategy, filter);
	return thin_out(work, strategy, decades - filter);
}

/* gate and sweep, for which more rows are like a more selective filter. */
static HnswfWorkEstimate
estimate_by_coverage(const HnswfMeta *meta, double target,
					 HnswfStrategy strategy, double wanted, double selectivity)
{
	double depth = Max(wanted / HNSWF_CURVE_ROWS, 1);
	HnswfWorkEstimate work =
		estimate_ten(meta, target, strategy, selectivity / depth);

	if (strategy == HNSWF_SWEEP)
		work.distances *= depth;
	else if (work.lists < wanted / selectivity)
		scale_work(&work, wanted / selectivity / Max(work.lists, 1));
	work.effort *= depth;
	return work;
}

/* The others are taken to respond to more rows, or a gate, as gate does. */
static HnswfWorkEstimate
follow_gate(const HnswfMeta *meta, double target, HnswfWorkEstimate work,
			double wanted, double selectivity)
{
	HnswfWorkEstimate plain;
	HnswfWorkEstimate harder;

	if (wanted <= HNSWF_CURVE_ROWS && selectivity >= 1)
		return work;
	plain = estimate_by_coverage(meta, target, HNSWF_GATE, HNSWF_CURVE_ROWS, 1);
	harder =
		estimate_by_coverage(meta, target, HNSWF_GATE, wanted, selectivity);
	work.effort *= harder.effort / plain.effort;
	scale_work(&work, harder.distances / plain.distances);
	return work;
}

static HnswfWorkEstimate
estimate_linked(const HnswfMeta *meta, double target,
				const HnswfWorkRequest *request)
{
	HnswfWorkEstimate work =
		is_measured(meta, HNSWF_LINKED, request->linked_column)
			? read_calibrated(meta, target, HNSWF_LINKED,
							  request->linked_column)
			: estimate_ten(meta, target, HNSWF_GATE, 1);

	return follow_gate(meta, target, work, request->wanted,
					   request->selectivity);
}

HnswfWorkEstimate
hnswf_estimate_work(const HnswfMeta *meta, HnswfStrategy strategy,
					const HnswfWorkRequest *request)
{
	double target = request->target_recall;

	if (strategy == HNSWF_POST)
		return estimate_by_coverage(meta, target, HNSWF_GATE, request->wanted,
									1);
	if (strategy == HNSWF_GATE || strategy == HNSWF_SWEEP)
		return estimate_by_coverage(meta, target, strategy, request->wanted,
									request->selectivity);
	if (strategy == HNSWF_LINKED)
		return estimate_linked(meta, target, request);
	return follow_gate(
		meta, target,
		estimate_ten(meta, target, strategy, request->selectivity),
		request->wanted, 1);
}
