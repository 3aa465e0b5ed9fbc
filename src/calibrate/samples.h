/*
 * samples.h
 *	  The queries and filters that calibration searches with.
 */
#ifndef HNSWF_SAMPLES_H
#define HNSWF_SAMPLES_H

#include "model/trials.h"
#include "search/matcher.h"
#include "store/queries.h"

typedef enum HnswfSampleKind
{
	HNSWF_SAMPLE_PLAIN,	 /* one of the owner's queries, or else a stored row */
	HNSWF_SAMPLE_ABSENT, /* the same, with the cells around it hidden */
	HNSWF_SAMPLE_BLEND,	 /* the mean of a few rows */
	HNSWF_SAMPLE_KINDS
} HnswfSampleKind;

typedef struct HnswfSample
{
	HnswfSampleKind kind;
	HnswfQuery *query;
	HnswfNode row;	  /* that the query is, which is hidden; or HNSWF_NO_NODE */
	float least_rank; /* cells of a lower rank are hidden */
} HnswfSample;

typedef struct HnswfSamples
{
	HnswfStore *store;
	double rows; /* the live ones that have codes */
	int n;
	HnswfSample *items; /* in random order */
	bool from_owner;

	/* How many of them each trial uses, from the first on. */
	int used[HNSWF_TRIALS];

	/* Each trial's matches in a cell are one of a few random sets of slots. */
	HnswfSlotMask *patterns[HNSWF_TRIALS];

	/* The subgraph to search, of each linked column. */
	uint64 keys[HNSWF_MAX_LINK_COLUMNS];
} HnswfSamples;

extern HnswfSamples *hnswf_draw_samples(HnswfStore *store, double rows,
										HnswfQueries queries);

extern bool hnswf_sample_hides_cell(HnswfStore *store,
									const HnswfSample *sample, uint32 cell);

/*
 * The trial's filter, less what "sample" hides if it is not NULL.  Allocates in
 * the current context.
 */
extern HnswfMatcher hnswf_trial_matcher(const HnswfSamples *samples, int trial,
										const HnswfSample *sample);

#endif
