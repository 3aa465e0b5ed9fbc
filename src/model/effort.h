/*
 * effort.h
 *	  How hard a strategy must try, and how much work that is, according to the
 *	  index's calibration.
 *
 * Effort is that of an adaptive beam, or the patience of a sweep.
 */
#ifndef HNSWF_EFFORT_H
#define HNSWF_EFFORT_H

#include "store/layout.h"

/* Calibration looks for this many rows. */
#define HNSWF_CURVE_ROWS 10

/* The share of them that is missed at each point of a curve. */
extern const double hnswf_curve_misses[HNSWF_CURVE_POINTS];

/* The strategy of each HnswfCurveKind. */
extern const HnswfStrategy hnswf_curve_strategies[HNSWF_CURVE_STRATEGIES];

typedef struct HnswfWorkRequest
{
	double target_recall;
	double wanted;
	double selectivity; /* for linked: within the subgraph */
	int linked_column;
} HnswfWorkRequest;

typedef struct HnswfWorkEstimate
{
	bool reaches_target; /* if not, the effort is a guess */
	double effort;
	double distances;
	double lists;
	double cells;
} HnswfWorkEstimate;

/* For any strategy but exact. */
extern HnswfWorkEstimate hnswf_estimate_work(const HnswfMeta *meta,
											 HnswfStrategy strategy,
											 const HnswfWorkRequest *request);

extern double hnswf_estimated_rows(const HnswfMeta *meta);

/* The default target's allowance of misses over this one's; at least 1. */
extern double hnswf_strictness(double target);

#endif
