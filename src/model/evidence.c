/*
 * evidence.c
 *	  The features from which a search's miss is predicted.
 *
 * Stored weights go with these features, so a change to any needs a new
 * HNSWF_CALIBRATION_VERSION.
 */
#include "postgres.h"

#include <float.h>

#include "model/evidence.h"
#include "model/trials.h"

#define WORK_FEATURE 1

/*
 * Weights say nothing beyond the range that they were fitted on.  A search for
 * more rows, or in a smaller index, counts as one at the end of that range,
 * which errs on the side of going on.
 */
#define MOST_WANTED 100
#define FEWEST_ROWS 6000

/* Ratios below this say no more, and their logarithms would swamp the rest. */
#define LEAST_RATIO 0.025

/*
 * One regression on the calibration searches of many data sets; "bench/run
 * predictors" repeats it.
 */
const HnswfPredictor hnswf_default_predictors[HNSWF_PREDICTORS] = {
	[HNSWF_PREDICTOR_WALK] = {{-2.16f, -0.18f, -0.25f, 0.40f, 0.26f, 2.85f,
							   1.59f, -1.17f, 0.00f, -0.67f, 0.04f, 0.38f,
							   -9.66f}},
	[HNSWF_PREDICTOR_SWEEP] = {{0.68f, -0.47f, -0.53f, 0.50f, 0.21f, 0.35f,
								-0.57f, 0.28f, -0.12f, -0.97f, 0.10f, 0.06f,
								-3.01f}}};

/* NaN, which a damaged code or an overflow can cause, becomes "high". */
static inline double
clamp(double value, double low, double high)
{
	return value < high ? Max(value, low) : high;
}

static inline float
log_ratio(double ratio, double high)
{
	return logf((float) (clamp(ratio, 0, high) + LEAST_RATIO));
}

static inline float
log_count(double count)
{
	return logf((float) Max(count, FLT_MIN));
}

void
hnswf_weigh_progress(const HnswfProgress *progress, HnswfEvidence *evidence)
{
	double rows = Max(progress->rows, FEWEST_ROWS);
	double last = Max(progress->last, FLT_MIN);
	double contrast = clamp(last / Max(progress->typical, FLT_MIN), 0, 1);

	*evidence = (HnswfEvidence){{
		1,

		/* How much it has done, and how much there is to do. */
		[WORK_FEATURE] = log_count(progress->matches / progress->wanted),
		log_count(Min(progress->wanted, MOST_WANTED) / HNSWF_USUAL_ROWS),
		log_count(progress->admitted),
		log_count(rows / HNSWF_USUAL_INDEX_ROWS),

		/*
		 * A query is hard if its results are as far as any row, or all alike.
		 */
		log_ratio(contrast, 1),
		log_ratio(1 - contrast, 1),
		log_ratio(1 - progress->mean / last, 1),

		/* How far it has left the results behind. */
		(float) clamp(progress->next / last - 1, -1, 1),
		log_ratio((progress->next - progress->passed) / last, 2),

		/* A search whose results keep changing has a poor guide. */
		log_ratio(progress->recent_gains / progress->wanted, FLT_MAX),
		log_count(progress->gains / progress->wanted),
		(float) clamp(progress->covered / rows, 0, 1),
	}};
}

void
hnswf_divide_by_work(HnswfPredictor *predictor)
{
	predictor->weights[WORK_FEATURE] -= 1;
}
