/*
 * stop.h
 *	  At what predicted miss a search may stop.
 */
#ifndef HNSWF_STOP_H
#define HNSWF_STOP_H

#include "model/evidence.h"
#include "model/trials.h"

/*
 * By how much a prediction may fall short for queries unlike those that it was
 * fitted on, as a ratio of odds.
 */
#define HNSWF_CAUTION 5

/* The predictor that goes with the threshold. */
extern const HnswfPredictor *hnswf_predictor(const HnswfMeta *meta,
											 HnswfStrategy strategy);

/* A search meets its target if it stops at log odds below this. */
extern double hnswf_threshold(const HnswfMeta *meta,
							  const HnswfRequest *request);

#endif
