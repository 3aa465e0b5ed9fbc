/*
 * trials.h
 *	  The kinds of search that calibration tries, and where any other search
 *	  lies among them.
 */
#ifndef HNSWF_TRIALS_H
#define HNSWF_TRIALS_H

#include "store/layout.h"

/* What most trials look for, and what the first stage of a scan does. */
#define HNSWF_USUAL_ROWS 10

/* The size for which the defaults of an uncalibrated index are stated. */
#define HNSWF_USUAL_INDEX_ROWS 200000

typedef struct HnswfTrial
{
	HnswfStrategy strategy;
	int wanted;
	double selectivity;
	double samples; /* the share of them that it uses */
	int linked_column;
} HnswfTrial;

/* In the order of HnswfCalibration.results. */
extern const HnswfTrial hnswf_trials[HNSWF_TRIALS];

/* The misses that the default and a strict target allow. */
extern const double hnswf_target_misses[HNSWF_TARGETS];

/* A search to look up. */
typedef struct HnswfRequest
{
	HnswfStrategy strategy; /* any but exact */
	double target_recall;
	double wanted;
	double selectivity; /* for linked: within the subgraph */
	int linked_column;
} HnswfRequest;

/* The measured trials on either side of a selectivity; -1 if there is none. */
typedef struct HnswfTrialRange
{
	int wider;
	int narrower;
	double position; /* from 0 at "wider" to 1 at "narrower" */
} HnswfTrialRange;

extern HnswfTrialRange hnswf_trials_around(const HnswfMeta *meta,
										   HnswfStrategy strategy,
										   double selectivity);

/* These are -1 unless the trial has been measured. */
extern int hnswf_linked_trial(const HnswfMeta *meta, int column);
extern int hnswf_deep_trial(const HnswfMeta *meta, HnswfStrategy strategy);

/* From 0 at the default target to 1 at the strict one, and beyond either. */
extern double hnswf_target_position(double target_recall);

extern double hnswf_estimated_rows(const HnswfMeta *meta);

/* The index's rows over those that it had when it was calibrated. */
extern double hnswf_growth(const HnswfMeta *meta);

/* False for one that was not made, is damaged or has been outgrown. */
extern bool hnswf_trial_is_measured(const HnswfMeta *meta, int trial);

#endif
