/*
 * regression.h
 *	  Fitting a predictor to recorded searches.
 */
#ifndef HNSWF_REGRESSION_H
#define HNSWF_REGRESSION_H

#include "calibrate/record.h"

/* Takes a list of HnswfRecording.  Stays near "prior" where they say little. */
extern HnswfPredictor hnswf_fit_predictor(const List *recordings,
										  const HnswfPredictor *prior);

#endif
