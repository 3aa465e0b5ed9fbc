/*
 * regression.c
 *	  Fitting a predictor to recorded searches.
 *
 * This is logistic regression by Newton's method, with a penalty on the squared
 * distance from the prior.  Searches that miss nothing thus move the weights
 * only a little.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "calibrate/regression.h"

/* Less lets the fit follow chance, at a cost in recall on other queries. */
#define PENALTY 20

/* From the prior, the weights have settled after this many. */
#define ITERATIONS 5

/* One step's equations: the Hessian, and the gradient in the last column. */
typedef double Equations[HNSWF_FEATURES][HNSWF_FEATURES + 1];

/* Fills in only the Hessian's upper triangle. */
static void
add_checkpoint(Equations equations, const HnswfPredictor *predictor,
			   const HnswfCheckpoint *checkpoint)
{
	const float *features = checkpoint->evidence.features;
	double miss =
		hnswf_share_at(hnswf_predict(predictor, &checkpoint->evidence));

	for (int i = 0; i < HNSWF_FEATURES; i++)
	{
		double curvature = miss * (1 - miss) * features[i];

		for (int j = i; j < HNSWF_FEATURES; j++)
			equations[i][j] += curvature * features[j];
		equations[i][HNSWF_FEATURES] += (checkpoint->miss - miss) * features[i];
	}
}

/* The Hessian is symmetric and positive definite, so it needs no pivoting. */
static void
solve(Equations equations, double *solution)
{
	for (int i = 0; i < HNSWF_FEATURES; i++)
		for (int row = i + 1; row < HNSWF_FEATURES; row++)
			for (int j = row; j <= HNSWF_FEATURES; j++)
				equations[row][j] -=
					equations[i][row] / equations[i][i] * equations[i][j];

	for (int i = HNSWF_FEATURES - 1; i >= 0; i--)
	{
		solution[i] = equations[i][HNSWF_FEATURES];
		for (int j = i + 1; j < HNSWF_FEATURES; j++)
			solution[i] -= equations[i][j] * solution[j];
		solution[i] /= equations[i][i];
	}
}

/* No search stops at even odds or worse, so the fit need not be good there. */
static void
add_recording(Equations equations, const HnswfPredictor *predictor,
			  const HnswfPredictor *prior, const HnswfRecording *recording)
{
	for (int i = 0; i < recording->n; i++)
	{
		const HnswfCheckpoint *checkpoint = &recording->checkpoints[i];

		if (checkpoint->for_fit &&
			hnswf_predict(prior, &checkpoint->evidence) < 0)
			add_checkpoint(equations, predictor, checkpoint);
	}
}

/*
 * From a prior that is far too sure, a whole step would overshoot.  So none is
 * longer than 1.
 */
static void
improve(HnswfPredictor *predictor, const HnswfPredictor *prior,
		const List *recordings)
{
	Equations equations = {{0}};
	double step[HNSWF_FEATURES];
	double length = 0;
	ListCell *cell;

	for (int i = 0; i < HNSWF_FEATURES; i++)
	{
		equations[i][i] = PENALTY;
		equations[i][HNSWF_FEATURES] =
			PENALTY * (prior->weights[i] - predictor->weights[i]);
	}
	foreach(cell, recordings)
		add_recording(equations, predictor, prior, lfirst(cell));

	solve(equations, step);
	for (int i = 0; i < HNSWF_FEATURES; i++)
		length = hypot(length, step[i]);
	for (int i = 0; i < HNSWF_FEATURES && isfinite(length); i++)
		predictor->weights[i] += (float) (step[i] / Max(length, 1));
}

HnswfPredictor
hnswf_fit_predictor(const List *recordings, const HnswfPredictor *prior)
{
	HnswfPredictor predictor = *prior;

	for (int i = 0; i < ITERATIONS; i++)
	{
		CHECK_FOR_INTERRUPTS();
		improve(&predictor, prior, recordings);
	}
	return predictor;
}
