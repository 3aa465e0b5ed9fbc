/*
 * code.h
 *	  Quantized vectors, and distances estimated from them.
 *
 * The operator class names a metric, and the metric a kind of code, whose table
 * of operations (codec.h) implements this interface.  Estimates are in "code
 * units", which rise with the operator's distance, and are like a squared
 * distance unless the metric is an inner product.
 *
 * A vector is an array of floats.  Bits are given as 0 and 1, and a sparse
 * vector as a HnswfSparse that fills such an array.
 *
 * The error of a dense vector's code is in proportion to its distance from a
 * centre.  So a codec may have several centres, and each code names its own.
 * Other kinds of code have one centre, with no elements.
 */
#ifndef HNSWF_CODE_H
#define HNSWF_CODE_H

typedef enum HnswfMetric
{
	HNSWF_L2,
	HNSWF_COSINE,
	HNSWF_INNER_PRODUCT,
	HNSWF_L1,
	HNSWF_HAMMING,
	HNSWF_JACCARD,
	HNSWF_SPARSE_L2,
	HNSWF_SPARSE_COSINE,
	HNSWF_SPARSE_INNER_PRODUCT,
	HNSWF_SPARSE_L1
} HnswfMetric;

#define HNSWF_LAST_METRIC HNSWF_SPARSE_L1

#define HNSWF_MAX_DIMENSIONS 16000
#define HNSWF_MAX_BIT_DIMENSIONS 64000

#define HNSWF_MAX_CENTRES 32

/*
 * Stored on disk.  Equal vectors with one centre have bytewise equal codes.
 * For the fields of those that are not dense, see bits.c and sparsecode.c.
 */
typedef struct HnswfCode
{
	float scale;		/* point ~ scale * integers */
	float norm2;		/* squared norm of the point */
	float shift;		/* centre . (vector - centre), for inner product */
	uint16 error;		/* norm of the quantization error, rounded up */
	uint16 fingerprint; /* tells apart vectors that quantize alike */
	uint8 data[FLEXIBLE_ARRAY_MEMBER];
} HnswfCode;

/*
 * Set in "error" if the centre is not the first.  Its number then replaces the
 * low bits of the fingerprint.
 */
#define HNSWF_LATER_CENTRE 0x8000

/* Below HNSWF_MAX_CENTRES, whatever the bytes. */
static inline int
hnswf_code_centre(const HnswfCode *code)
{
	return code->error & HNSWF_LATER_CENTRE
			   ? code->fingerprint % HNSWF_MAX_CENTRES
			   : 0;
}

/* What all the codes of an index have in common. */
typedef struct HnswfCodeShape
{
	HnswfMetric metric;
	int dimensions;
	int bits;  /* for each dimension, or each term */
	int terms; /* that a sparse vector's code can hold; else 0 */
} HnswfCodeShape;

typedef struct HnswfCodec HnswfCodec;

/* A vector or code made ready for scoring against many codes. */
typedef struct HnswfQuery HnswfQuery;

/* The width of a likely margin, in standard deviations of the noise. */
#define HNSWF_LIKELY_DEVIATIONS 2.0f

/* How far an estimate is trusted. */
typedef enum HnswfMargin
{
	HNSWF_MARGIN_LIKELY,
	HNSWF_MARGIN_CERTAIN
} HnswfMargin;

/* False for an inner product, by which a vector need not be near to itself. */
extern bool hnswf_metric_is_distance(HnswfMetric metric);

/* Are its estimates the same as those of a Euclidean query? */
extern bool hnswf_metric_is_euclidean(HnswfMetric metric);

extern bool hnswf_metric_has_centres(HnswfMetric metric);

/* Do different codes often get the same estimate? */
extern bool hnswf_metric_has_ties(HnswfMetric metric);

/* The lengths of the arrays that hold a vector, and a centre. */
extern int hnswf_vector_floats(HnswfMetric metric, int dimensions);
extern int hnswf_centre_floats(HnswfMetric metric, int dimensions);

/* The non-zero elements of a sparse vector; 0 for any other. */
extern int hnswf_vector_terms(HnswfMetric metric, const float *vector);

/*
 * The shape for vectors like a sample of n > 0 with those numbers of terms.
 * "bits" is the option, or 0.  The codes may be too large for a page.
 */
extern HnswfCodeShape hnswf_choose_shape(HnswfMetric metric, int dimensions,
										 int bits, const int *terms, int n);

/* Could hnswf_choose_shape() have returned it? */
extern bool hnswf_shape_is_valid(HnswfCodeShape shape);

/* How many floats cost the operator as much as a vector of this shape. */
extern int hnswf_shape_operand_floats(HnswfCodeShape shape);

/* Bytes in a code, header included; a multiple of 16. */
extern int hnswf_code_size(HnswfCodeShape shape);

/* Copies the vector, normalized under cosine, as centres are. */
extern void hnswf_normalize(HnswfMetric metric, int dimensions,
							const float *vector, float *normalized);

/* Allocates in the current context.  "centre" is copied. */
extern HnswfCodec *hnswf_codec_create(HnswfCodeShape shape, uint32 seed,
									  const float *centre);
extern int hnswf_codec_code_size(const HnswfCodec *codec);

/*
 * A query learns of the centre when it is next set; until then it takes the
 * centre's codes for arbitrary bytes.
 */
extern void hnswf_codec_add_centre(HnswfCodec *codec, const float *centre);
extern int hnswf_codec_centres(const HnswfCodec *codec);

/* False for a zero vector under cosine, which has no code. */
extern bool hnswf_vector_has_code(HnswfMetric metric, int dimensions,
								  const float *vector);

/* Relative to the nearest centre, or to a given one. */
extern void hnswf_encode(const HnswfCodec *codec, const float *vector,
						 HnswfCode *code);
extern void hnswf_encode_at(const HnswfCodec *codec, int centre,
							const float *vector, HnswfCode *code);

/*
 * The vector of a code that has a centre; under cosine, of about unit length.
 */
extern void hnswf_decode(const HnswfCodec *codec, const HnswfCode *code,
						 float *vector);

/*
 * Adds one of "parts" codes to a vector that starts as zeros, and ends as a
 * query that is like each of them in part.
 */
extern void hnswf_blend(const HnswfCodec *codec, const HnswfCode *code,
						int part, int parts, float *vector);

/* Are most real queries like a blend, and not like a row? */
extern bool hnswf_blends_are_usual(const HnswfCodec *codec);

/*
 * The code of the mean of n > 0 codes.  Returns their mean squared distance
 * from it.  Only those with the commonest centre count, as the others may have
 * errors far greater than that distance.
 */
extern float hnswf_code_mean(const HnswfCodec *codec,
							 const HnswfCode *const *codes, int n,
							 HnswfCode *mean);

extern HnswfQuery *hnswf_query_create(const HnswfCodec *codec);
extern void hnswf_query_set_vector(HnswfQuery *query, const float *vector);

/*
 * Both copy what they need of the code.  Against the codes of another centre,
 * such a query has no certain margins.  The second measures as clusters are
 * formed: by Euclidean distance, or the metric itself for bits and sparse L1.
 */
extern void hnswf_query_set_code(HnswfQuery *query, const HnswfCode *code);
extern void hnswf_query_set_code_euclidean(HnswfQuery *query,
										   const HnswfCode *code);

/*
 * Estimates.  Arbitrary bytes in place of a code give an arbitrary number, but
 * never NaN and never a fault.
 */
extern float hnswf_estimate(const HnswfQuery *query, const HnswfCode *code);
extern void hnswf_estimate_each(const HnswfQuery *query,
								const HnswfCode *const *codes, int n,
								float *estimates);
extern void hnswf_estimate_run(const HnswfQuery *query, const void *first,
							   int stride, int n, float *estimates);

/*
 * How much nearer than "estimate" the coded vector may be, in code units.
 * Never NaN; infinite when the code says nothing.
 */
extern float hnswf_margin(const HnswfQuery *query, const HnswfCode *code,
						  float estimate, HnswfMargin kind);

/* How far "estimate" is likely to be off, in either direction.  Never NaN. */
extern float hnswf_likely_error(const HnswfQuery *query, const HnswfCode *code,
								float estimate);

/*
 * Converts a lower bound in code units to one on the operator's result, with
 * room for the operator's own rounding.  Monotonic in "bound".
 */
extern double hnswf_operator_bound(const HnswfQuery *query, float bound);

/*
 * Has the code no term or bit in common with the query?  Its estimate then says
 * nothing of where the rows are that have one.
 */
extern bool hnswf_is_unrelated(const HnswfQuery *query, const HnswfCode *code);

/* The least estimate that any vector as long as the code's could have. */
extern float hnswf_least_estimate(const HnswfQuery *query,
								  const HnswfCode *code);

/*
 * The order in which to visit groups of vectors, given the estimate for a
 * group's mean and its spread: lower ranks are likelier to hold a near one.
 * The arrays may be the same.
 */
extern void hnswf_group_ranks(const HnswfQuery *query, const float *estimates,
							  const float *spreads, int n, float *ranks);

#endif
