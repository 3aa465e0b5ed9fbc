/*
 * truth.h
 *	  Sample queries for calibration, and their right answers.
 */
#ifndef HNSWF_TRUTH_H
#define HNSWF_TRUTH_H

#include "graph/queue.h"
#include "search/effort.h"
#include "search/matcher.h"

/* The filters of the curves, then one for each linked column. */
#define HNSWF_LINKED_TRIAL(column) (HNSWF_CURVE_FILTERS + (column))
#define HNSWF_MAX_TRIALS HNSWF_LINKED_TRIAL(HNSWF_MAX_LINK_COLUMNS)

typedef struct HnswfAnswer
{
	int n;
	HnswfScored nearest[HNSWF_CURVE_ROWS]; /* in order */
} HnswfAnswer;

/* A stored row, used as a query from which it is hidden. */
typedef struct HnswfSample
{
	HnswfNode node;
	HnswfQuery *query;
	bool full; /* if not, it has answers only under the curves' filters */
	uint64 keys[HNSWF_MAX_LINK_COLUMNS]; /* to search for */
	HnswfAnswer answers[HNSWF_MAX_TRIALS];
} HnswfSample;

/* One sample in so many is full, starting with the first. */
#define HNSWF_SAMPLE_STRIDE 3

/* Draws up to *n samples, and answers them by a pass over all codes. */
extern HnswfSample *hnswf_draw_samples(HnswfStore *store, int *n);

extern HnswfMatcher hnswf_trial_matcher(HnswfStore *store,
										const HnswfSample *sample, int trial);

#endif
