/*
 * calibrate.c
 *	  Fitting to an index's data the rule by which its searches stop.
 *
 * Searches for sample queries are recorded along with what they missed.  The
 * predictor is fitted to those recordings, and then the thresholds to both.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "calibrate/calibrate.h"
#include "calibrate/regression.h"
#include "model/times.h"
#include "store/meta.h"

/* With fewer rows than this, exact is the cheapest strategy anyway. */
#define MIN_ROWS 2000

typedef struct Calibrator
{
	HnswfStore *store;
	HnswfSamples *samples;
	HnswfAnswers *answers;
	HnswfMeta meta; /* with the new calibration, as far as it has come */
	HnswfTrialReport *reports;
} Calibrator;

/* When a scan would give up the trial's walk for a sweep. */
static double
time_limit(const Calibrator *calibrator, const HnswfTrial *trial)
{
	HnswfRequest sweep = {HNSWF_SWEEP, 1 - hnswf_target_misses[0],
						  trial->wanted, trial->selectivity};

	return HNSWF_MAX_OVERRUN *
		   hnswf_work_time(calibrator->store, HNSWF_SWEEP,
						   hnswf_estimate_work(&calibrator->meta, &sweep), 0);
}

/* For "bench/run predictors", which fits the defaults to these lines. */
static void
show_checkpoints(HnswfPredictorKind kind, const List *recordings)
{
	StringInfoData text;
	ListCell *cell;

	if (!message_level_is_interesting(DEBUG4))
		return;
	initStringInfo(&text);
	foreach(cell, recordings)
	{
		const HnswfRecording *recording = lfirst(cell);

		for (int i = 0; i < recording->n && recording->checkpoints[i].for_fit;
			 i++)
		{
			appendStringInfo(&text, "\n%g", recording->checkpoints[i].miss);
			for (int j = 0; j < HNSWF_FEATURES; j++)
				appendStringInfo(
					&text, " %g",
					recording->checkpoints[i].evidence.features[j]);
		}
	}
	elog(DEBUG4, "hnswf checkpoints for predictor %d:%s", kind, text.data);
}

static void
run_trials_of(Calibrator *calibrator, HnswfPredictorKind kind)
{
	HnswfCalibration *calibration = &calibrator->meta.calibration;
	List *recordings[HNSWF_TRIALS] = {NIL};
	List *all = NIL;

	for (int i = 0; i < HNSWF_TRIALS; i++)
	{
		if (hnswf_predictor_kind(hnswf_trials[i].strategy) != kind)
			continue;
		recordings[i] =
			hnswf_record_trial(calibrator->samples, calibrator->answers, i,
							   time_limit(calibrator, &hnswf_trials[i]));
		all = list_concat(all, recordings[i]);
	}
	show_checkpoints(kind, all);
	calibration->predictors[kind] =
		hnswf_fit_predictor(all, &hnswf_default_predictors[kind]);

	/*
	 * By default a hard query gets the same recall as any other.  But for a
	 * known mix of queries, a walk reaches the same mean for less by stopping
	 * where a further step gains least.  A sweep does not do so, as it is what
	 * a filter with far matches comes to.
	 */
	if (calibrator->samples->from_owner && kind == HNSWF_PREDICTOR_WALK)
		hnswf_divide_by_work(&calibration->predictors[kind]);

	for (int i = 0; i < HNSWF_TRIALS; i++)
		if (recordings[i] != NIL)
			calibration->results[i] = hnswf_replay_trial(
				calibrator->samples, i, recordings[i],
				&calibration->predictors[kind], &calibrator->reports[i]);
}

HnswfCalibration
hnswf_run_trials(HnswfStore *store, double rows, HnswfQueries queries,
				 HnswfTrialReport *reports)
{
	Calibrator calibrator = {store, .meta = *hnswf_meta(store),
							 .reports = reports};
	MemoryContext context;
	MemoryContext caller;

	memset(reports, 0, sizeof(HnswfTrialReport) * HNSWF_TRIALS);
	calibrator.meta.calibration =
		(HnswfCalibration){hnswf_cell_count(store), (float) rows};
	if (rows < MIN_ROWS)
		return calibrator.meta.calibration;

	context = AllocSetContextCreate(CurrentMemoryContext, "hnswf calibration",
									ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	calibrator.samples = hnswf_draw_samples(store, rows, queries);
	calibrator.answers = hnswf_find_answers(calibrator.samples);

	/* The sweeps' times limit the walks. */
	run_trials_of(&calibrator, HNSWF_PREDICTOR_SWEEP);
	run_trials_of(&calibrator, HNSWF_PREDICTOR_WALK);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return calibrator.meta.calibration;
}

void
hnswf_recalibrate(HnswfStore *store, double rows, double freed)
{
	HnswfQueries queries = hnswf_read_queries(store);
	HnswfTrialReport reports[HNSWF_TRIALS];
	HnswfCalibration calibration =
		hnswf_run_trials(store, rows, queries, reports);

	calibration.removed = (float) Min(freed, rows / 4);
	hnswf_save_calibration(store, &calibration);
	pfree(queries.vectors);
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
