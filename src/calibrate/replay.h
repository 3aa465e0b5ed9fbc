/*
 * replay.h
 *	  Choosing a trial's thresholds, by trying them on its recorded searches.
 */
#ifndef HNSWF_REPLAY_H
#define HNSWF_REPLAY_H

#include "calibrate/record.h"

/* Of a trial's plain samples that were not given up, at the default target. */
typedef struct HnswfTrialReport
{
	int searches;
	double recall;
} HnswfTrialReport;

/* Takes a list of HnswfRecording. */
extern HnswfTrialResult hnswf_replay_trial(const HnswfSamples *samples,
										   int trial, const List *recordings,
										   const HnswfPredictor *predictor,
										   HnswfTrialReport *report);

#endif
