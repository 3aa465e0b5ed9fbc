/*
 * centres.h
 *	  Choosing centres for a sample of vectors.
 *
 * Distances are squared here.  A centre's "gain" for a vector is how many times
 * nearer it is than the nearest other, and so how much it cuts the square of
 * the code's error.
 */
#ifndef HNSWF_VECTOR_CENTRES_H
#define HNSWF_VECTOR_CENTRES_H

#include "vector/code.h"

/* A vector this many times as far as is usual is not of the others' kind. */
#define HNSWF_OTHER_SCALE 16.0F

/* Normalized, and one after the other. */
typedef struct HnswfVectors
{
	int dimensions;
	int n;
	float *elements;
} HnswfVectors;

static inline float *
hnswf_nth_vector(const HnswfVectors *vectors, int n)
{
	return vectors->elements + (Size) n * vectors->dimensions;
}

/* The least gain that is worth another centre, if it serves every row. */
extern float hnswf_least_gain(int bits, int ncentres);

/* Of n > 0 values, which it sorts. */
extern float hnswf_median(float *values, int n);

/*
 * At least one centre, newly allocated, for a sample that is not empty.  Also
 * writes the median distance of each one's vectors.  Can be cancelled.
 */
extern HnswfVectors hnswf_choose_centres(const HnswfVectors *sample, int bits,
										 float *usual_distances);

/*
 * Moves "centre" from a vector to the mean of those like it in the sample.
 * Returns whether it is worth adding to the codec's.
 */
extern bool hnswf_propose_centre(const HnswfVectors *sample,
								 const HnswfCodec *codec, float *centre);

/* The distance from a vector to the nearest of some others. */
extern float hnswf_least_distance(const HnswfVectors *others,
								  const float *vector);

/* The distance from a code to its vector, with rounding; may be infinite. */
extern float hnswf_code_noise(const HnswfCode *code);

#endif
