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

/* Codes that are handed to a kernel at once, where that needs work space. */
#define HNSWF_RUN_BATCH 64

typedef struct HnswfCentreOffset HnswfCentreOffset;

typedef struct HnswfCentre
{
	float *vector;
	double norm;
	HnswfCentreOffset **offsets; /* from each other centre, once needed */
} HnswfCentre;

struct HnswfCodec
{
	HnswfMetric metric;
	int dimensions;
	int bits;
	int bytes;	/* in a code's data */
	int padded; /* length of the arrays below, which end in zeros */
	HnswfRotation *rotation;
	MemoryContext context;
	int ncentres;
	HnswfCentre centres[HNSWF_MAX_CENTRES];

	/* See margin.c; the array is indexed by HnswfMargin. */
	double rounding[2];
	double likely_share;

	/* Work space, which holds nothing between calls of code.h's functions. */
	float *point;
	float *levels;
	float *trial;
	double *sum;
};

/* A query, as it is scored against the codes of one centre. */
typedef struct HnswfCentredQuery
{
	HnswfKernelQuery prepared;
	const HnswfCentre *centre;
	double norm;  /* of the point */
	double error; /* of the point's quantization; may be infinite */
	bool moved;	  /* a code from another centre: the error has any direction */

	/* For inner products: the vector is the point plus this many centres. */
	double centres;
	double vector_norm;
} HnswfCentredQuery;

/* What a query needs for more centres than one.  Scoring changes it. */
typedef struct HnswfOtherCentres HnswfOtherCentres;

struct HnswfQuery
{
	HnswfCentredQuery own; /* for a code's centre, or else the first */
	HnswfScorer score;	   /* the kernel itself, if there is one centre */
	const HnswfCodec *codec;
	bool euclidean; /* else estimates are negative inner products */
	int ncentres;	/* that the codec had when the query was set */
	HnswfOtherCentres *others;
	MemoryContext context;
};

/* How a vector becomes a point, before it is rotated. */
typedef struct HnswfCentring
{
	bool normalize; /* if the metric asks for that */
	const HnswfCentre *centre;
	float multiple; /* of the centre, to subtract */
} HnswfCentring;

/* What is known of a point besides its elements. */
typedef struct HnswfPoint
{
	double norm2;
	double shift;
	double error;
	float scale;
} HnswfPoint;

extern double hnswf_exact_dot(const float *a, const float *b, int n);

/* Centres and rotates the vector, and quantizes it to "bits" in "data". */
extern HnswfPoint hnswf_code_vector(const HnswfCodec *codec,
									const float *vector, HnswfCentring centring,
									int bits, void *data);

/* For a normalized vector.  Also gives the squared distance. */
extern int hnswf_nearest_centre(const HnswfCodec *codec, const float *vector,
								float *distance);

/* The first centre stands in for one that the codec lacks. */
static inline const HnswfCentre *
hnswf_centre_of(const HnswfCodec *codec, const HnswfCode *code)
{
	int centre = hnswf_code_centre(code);

	return &codec->centres[centre < codec->ncentres ? centre : 0];
}

extern HnswfScorer hnswf_choose_scorer(int bits, bool euclidean);

/* These give a kernel's query its elements: first the space, then a point. */
extern void hnswf_allocate_elements(const HnswfCodec *codec,
									HnswfKernelQuery *prepared);
extern HnswfPoint hnswf_load_vector(const HnswfCodec *codec,
									HnswfKernelQuery *prepared,
									const float *vector,
									HnswfCentring centring);

/* Prepares the query's vector for the codes of one centre. */
extern void hnswf_centre_vector(const HnswfQuery *query, const float *vector,
								const HnswfCentre *centre,
								HnswfCentredQuery *centred);

/* For a query that is being set to the vector, or if that is NULL, the code. */
extern void hnswf_expect_other_centres(HnswfQuery *query, const float *vector,
									   const HnswfCode *code);

/* The query for the code's centre, which is prepared when first met. */
extern const HnswfCentredQuery *hnswf_query_for(const HnswfQuery *query,
												const HnswfCode *code);

/* Quantizes codec->point. */
extern HnswfPoint hnswf_quantize(const HnswfCodec *codec, int bits, void *data);

/* Writes the padded elements of a 4-bit code, and returns their sum. */
extern int32 hnswf_unpack4(const HnswfCodec *codec, const uint8 *data,
						   int8 *elements);

/* The stored error is the upper half of a float. */
static inline float
hnswf_code_error(const HnswfCode *code)
{
	uint32 bits = (uint32) (code->error & ~HNSWF_LATER_CENTRE) << 16;
	float error;

	memcpy(&error, &bits, sizeof(error));
	return error;
}

extern void hnswf_prepare_margins(HnswfCodec *codec);

#endif
