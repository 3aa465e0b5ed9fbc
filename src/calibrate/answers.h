/*
 * answers.h
 *	  The right answers to the samples, and how much of one a search has.
 */
#ifndef HNSWF_ANSWERS_H
#define HNSWF_ANSWERS_H

#include "calibrate/samples.h"

typedef struct HnswfAnswers HnswfAnswers;

/* Takes one pass over all codes. */
extern HnswfAnswers *hnswf_find_answers(const HnswfSamples *samples);

/* Tells from a row's estimate whether a scan would return it as a right one. */
typedef struct HnswfAnswer
{
	int rows;	  /* in the answer */
	int reranked; /* of those, how many a scan would read if it found them */
	float noise;  /* the standard deviation of an estimate */
	float last;	  /* the true distance of the farthest */
	float reach;  /* the farthest estimate whose row a scan would read */
} HnswfAnswer;

extern HnswfAnswer hnswf_answer(const HnswfAnswers *answers, int trial,
								int sample);
extern bool hnswf_is_right(const HnswfAnswer *answer, float estimate);

#endif
