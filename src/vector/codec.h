/*
 * codec.h
 *	  What the files that implement code.h share.
 */
#ifndef HNSWF_CODEC_H
#define HNSWF_CODEC_H

#include "vector/kernel.h"
#include "vector/rotate.h"

/*
 * The norms whose squares and products are safe in floats.  A smaller point is
 * coded as zero; a greater one gets a code with an infinite error.
 */
#define HNSWF_LEAST_NORM 1e-15
#define HNSWF_GREATEST_NORM 1e17

struct HnswfCodec
{
	HnswfMetric metric;
	int dimensions;
	int bits;
	int bytes;	/* in a code's data */
	int padded; /* length of the arrays below, which end in zeros */
	HnswfRotation *rotation;
	float *centre;
	double centre_norm;

	/* See margin.c; the array is indexed by HnswfMargin. */
	double rounding[2];
	double likely_share;

	/* Work space, which holds nothing between calls of code.h's functions. */
	float *point;
	float *levels;
	float *trial;
	double *sum;
};

struct HnswfQuery
{
	HnswfKernelQuery prepared;
	HnswfScorer score;
	const HnswfCodec *codec;
	bool euclidean; /* else estimates are negative inner products */
	double norm;	/* of the point */
	double error;	/* of the point's quantization; may be infinite */

	/* For inner products: the vector is the point plus this many centres. */
	double centres;
	double vector_norm;
};

/* What is known of a point besides its elements. */
typedef struct HnswfPoint
{
	double norm2;
	double shift;
	double error;
	float scale;
} HnswfPoint;

extern double hnswf_exact_dot(const float *a, const float *b, int n);

/*
 * Subtracts a multiple of the centre from the vector, rotates the rest and
 * quantizes it to "bits" in "data".
 */
extern HnswfPoint hnswf_code_vector(const HnswfCodec *codec,
									const float *vector, float centres,
									int bits, void *data);

/* Quantizes codec->point. */
extern HnswfPoint hnswf_quantize(const HnswfCodec *codec, int bits, void *data);

/* Writes the padded elements of a 4-bit code, and returns their sum. */
extern int32 hnswf_unpack4(const HnswfCodec *codec, const uint8 *data,
						   int8 *elements);

/* The stored error is the upper half of a float. */
static inline float
hnswf_code_error(const HnswfCode *code)
{
	uint32 bits = (uint32) code->error << 16;
	float error;

	memcpy(&error, &bits, sizeof(error));
	return error;
}

extern void hnswf_prepare_margins(HnswfCodec *codec);

#endif
