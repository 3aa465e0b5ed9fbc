/*
 * samples.h
 *	  Sample queries for calibration, and their right answers.
 */
#ifndef HNSWF_SAMPLES_H
#define HNSWF_SAMPLES_H

#include "graph/nearest.h"
#include "model/effort.h"
#include "search/matcher.h"

/* The filters of the curves, then one for each linked column. */
#define HNSWF_LINKED_TRIAL(column) (HNSWF_CURVE_FILTERS + (column))
#define HNSWF_MAX_TRIALS HNSWF_LINKED_TRIAL(HNSWF_MAX_LINK_COLUMNS)

/* A stored row, used as a query from which it is hidden. */
typedef struct HnswfSample
{
	HnswfNode node;
	HnswfQuery *query;
	bool full; /* if not, it has answers only under the curves' filters */
	uint64 keys[HNSWF_MAX_LINK_COLUMNS];	/* to search for */
	HnswfNearest answers[HNSWF_MAX_TRIALS]; /* in order */
} HnswfSample;

/* One sample in so many is full, starting with the first. */
#define HNSWF_SAMPLE_STRIDE 3

/* Draws up to *n samples, and answers them by a pass over all codes. */
extern HnswfSample *hnswf_draw_samples(HnswfStore *store, int *n);

/* A pseudo-random share of the rows, less one row. */
typedef struct HnswfSampleFilter
{
	double share;
	HnswfNode hidden;
} HnswfSampleFilter;

/* The filter must outlive the matcher. */
extern HnswfMatcher hnswf_sample_matcher(HnswfStore *store,
										 HnswfSampleFilter *filter);

#endif
