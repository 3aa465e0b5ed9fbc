/*
 * record.h
 *	  Running a trial's searches, and noting each point at which one could stop.
 */
#ifndef HNSWF_RECORD_H
#define HNSWF_RECORD_H

#include "calibrate/answers.h"
#include "model/evidence.h"
#include "model/work.h"

typedef struct HnswfCheckpoint
{
	HnswfEvidence evidence;
	HnswfWorkEstimate work;
	float miss;

	/*
	 * A search goes on while it misses anything.  Checkpoints that it reached
	 * only for that reason would bias a fit.
	 */
	bool for_fit;
} HnswfCheckpoint;

/* One search. */
typedef struct HnswfRecording
{
	HnswfSampleKind kind;
	int n;
	HnswfCheckpoint *checkpoints;

	/* What it came to after the last of those. */
	HnswfWorkEstimate work;
	float miss;
	bool could_go_on; /* it was ended once it had nothing more to show */
	bool given_up;	  /* a scan would have gone on with another strategy */
} HnswfRecording;

/* Returns a list of HnswfRecording.  Gives up a walk after "time_limit". */
extern List *hnswf_record_trial(const HnswfSamples *samples,
								const HnswfAnswers *answers, int trial,
								double time_limit);

#endif
