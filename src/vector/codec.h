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

/* More than underflow can take from a sum of products. */
#define HNSWF_UNDERFLOW_LOSS 1e-33

/* Codes that are handed to a kernel at once, where that needs work space. */
#define HNSWF_RUN_BATCH 64

typedef struct HnswfCentreOffset HnswfCentreOffset;

typedef struct HnswfCentre
{
	float *vector;
	double norm;
	HnswfCentreOffset **offsets; /* from each other centre, once needed */
} HnswfCentre;

typedef struct HnswfCentredQuery HnswfCentredQuery;

/* A kind of code.  Unless described here, the functions are as in code.h. */
typedef struct HnswfCodeOps
{
	int max_dimensions;
	bool has_ties;
	bool blends_are_usual;
	int (*default_bits)(int dimensions);

	/* Sets "query_bytes", and allocates what the others need. */
	void (*prepare)(HnswfCodec *codec, uint32 seed);

	void (*encode)(const HnswfCodec *codec, int centre, const float *vector,
				   HnswfCode *code);
	void (*blend)(const HnswfCodec *codec, const HnswfCode *code, int part,
				  int parts, float *vector);
	float (*mean)(const HnswfCodec *codec, const HnswfCode *const *codes, int n,
				  HnswfCode *mean);

	/* Both choose the query's scorer, which is then called directly. */
	void (*set_vector)(HnswfQuery *query, const float *vector);
	void (*set_code)(HnswfQuery *query, const HnswfCode *code, bool euclidean);

	/*
	 * Prepares the query's vector for the codes of one centre.  NULL if the
	 * kind has no centres; then the option "bits" does not apply either.
	 */
	void (*centre_vector)(const HnswfQuery *query, const float *vector,
						  const HnswfCentre *centre,
						  HnswfCentredQuery *centred);

	float (*margin)(const HnswfQuery *query, const HnswfCode *code,
					float estimate, HnswfMargin kind);
	float (*likely_error)(const HnswfQuery *query, const HnswfCode *code,
						  float estimate);
	double (*operator_bound)(const HnswfQuery *query, float bound);

	/* NULL if any two vectors are related. */
	bool (*is_unrelated)(const HnswfQuery *query, const HnswfCode *code);

	/* The norm of the coded vector; needed only under inner product. */
	double (*vector_norm)(const HnswfCodec *codec, const HnswfCode *code);
} HnswfCodeOps;

extern const HnswfCodeOps hnswf_rotated_ops;
extern const HnswfCodeOps hnswf_manhattan_ops;
extern const HnswfCodeOps hnswf_bit_ops;
extern const HnswfCodeOps hnswf_sparse_ops;

struct HnswfCodec
{
	const HnswfCodeOps *ops;
	HnswfMetric metric;
	int dimensions;
	int bits;
	int terms;
	int bytes;		 /* in a code's data */
	int query_bytes; /* in a kernel's query */
	int padded;		 /* length of the arrays below, which end in zeros */
	HnswfRotation *rotation; /* NULL if points are not rotated */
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
	void *space;	   /* for a kind that is not dense */
	HnswfQuery *query; /* likewise */
};

/* A query, as it is scored against the codes of one centre. */
struct HnswfCentredQuery
{
	HnswfKernelQuery prepared;
	const HnswfCentre *centre;
	double norm;  /* of the point */
	double error; /* of the point's quantization; may be infinite */
	bool moved;	  /* a code from another centre: the error has any direction */

	/* For inner products: the vector is the point plus this many centres. */
	double centres;
	double vector_norm;
};

/* What a query needs for more centres than one.  Scoring changes it. */
typedef struct HnswfOtherCentres HnswfOtherCentres;

/* What a sparse query has besides. */
typedef struct HnswfLookup HnswfLookup;

struct HnswfQuery
{
	HnswfCentredQuery own; /* for a code's centre, or else the first */
	HnswfScorer score;	   /* the kernel itself, if there is one centre */
	const HnswfCodec *codec;
	bool euclidean; /* else estimates are negative inner products */
	int ncentres;	/* that the codec had when the query was set */
	HnswfOtherCentres *others;
	HnswfLookup *lookup;
	double code_error; /* under L1, of the code that was decoded for it */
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

/* The bytes in the data of a code with so many elements. */
static inline int
hnswf_data_bytes(int elements, int bits)
{
	return (int) TYPEALIGN(HNSWF_BLOCK, (elements * bits + 7) / 8);
}

/* The operations of the dense kinds; see encode.c, query.c and margin.c. */
extern void hnswf_dense_prepare(HnswfCodec *codec);
extern void hnswf_dense_encode(const HnswfCodec *codec, int centre,
							   const float *vector, HnswfCode *code);
extern void hnswf_dense_blend(const HnswfCodec *codec, const HnswfCode *code,
							  int part, int parts, float *vector);
extern float hnswf_dense_mean(const HnswfCodec *codec,
							  const HnswfCode *const *codes, int n,
							  HnswfCode *mean);
extern void hnswf_rotated_set_code(HnswfQuery *query, const HnswfCode *code,
								   bool euclidean);
extern float hnswf_rotated_margin(const HnswfQuery *query,
								  const HnswfCode *code, float estimate,
								  HnswfMargin kind);
extern float hnswf_rotated_likely_error(const HnswfQuery *query,
										const HnswfCode *code, float estimate);
extern double hnswf_rotated_operator_bound(const HnswfQuery *query,
										   float bound);

/* The mean of the codes' estimates from the centroid, by codec->query. */
extern float hnswf_measure_spread(const HnswfCodec *codec,
								  const HnswfCode *const *codes, int n,
								  const HnswfCode *centroid);

/* A margin as code.h promises it, with room for the caller's subtraction. */
extern float hnswf_finish_margin(double margin, float estimate);

/* The certain relative error of a sum of n products, in any order. */
static inline double
hnswf_sum_rounding(double n)
{
	return 1.01 * (n + 4) * HNSWF_ROUNDOFF;
}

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

/* The upper half of a float that is no less than the error. */
extern uint16 hnswf_round_error_up(double error);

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
