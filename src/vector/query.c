/*
 * query.c
 *	  Estimating the distances from one vector or code to many rotated codes.
 *
 * Code units are the squared Euclidean distance between points for L2 and
 * cosine, and otherwise the negative inner product.
 *
 * With q and x the points of the query and of a row, and c the centre,
 *
 *		squared distance = |q|^2 + |x|^2 - 2 q.x
 *
 * and, if the query's vector is q + a c and the row's is x + c,
 *
 *		negative inner product = -(query's vector).c - a c.x - q.x
 *
 * Only q.x is estimated; a code stores |x|^2 and c.x.  For codes of other
 * centres, see othercentres.c.
 */
#include "postgres.h"

#include <math.h>

#include "vector/codec.h"

/* A vector is quantized more finely than 4-bit codes are. */
static int
query_bits(const HnswfCodec *codec)
{
	return Max(codec->bits, 8);
}

static int
default_bits(int dimensions)
{
	return dimensions < 16 ? 32 : dimensions < 256 ? 8 : 4;
}

static void
prepare(HnswfCodec *codec, uint32 seed)
{
	hnswf_dense_prepare(codec);
	codec->rotation = hnswf_rotation_create(codec->dimensions, seed);
	codec->query_bytes = codec->padded * query_bits(codec) / 8;
}

HnswfScorer
hnswf_choose_scorer(int bits, bool euclidean)
{
	if (bits == 32)
		return euclidean ? hnswf_kernels->score32_euclidean
						 : hnswf_kernels->score32;
	return bits == 8 ? hnswf_kernels->score8 : hnswf_kernels->score4;
}

static void
set_euclidean(HnswfCentredQuery *centred, const HnswfPoint *point)
{
	centred->norm = sqrt(fabs(point->norm2));
	centred->error = point->error;
	centred->prepared.base = (float) point->norm2;
	centred->prepared.term_offset = offsetof(HnswfCode, norm2);
	centred->prepared.weight = 1;
	centred->prepared.factor = -2 * point->scale;
}

static void
set_inner_product(HnswfCentredQuery *centred, const HnswfPoint *point,
				  float centres, double centre_product)
{
	double along = centres * centred->centre->norm;
	double norm2 = point->norm2 + 2.0 * centres * point->shift + along * along;

	centred->norm = sqrt(fabs(point->norm2));
	centred->error = point->error;
	centred->centres = centres;
	centred->vector_norm = sqrt(fabs(norm2));
	centred->prepared.base = (float) -centre_product;
	centred->prepared.term_offset = offsetof(HnswfCode, shift);
	centred->prepared.weight = -centres;
	centred->prepared.factor = -point->scale;
}

HnswfPoint
hnswf_load_vector(const HnswfCodec *codec, HnswfKernelQuery *prepared,
				  const float *vector, HnswfCentring centring)
{
	const int8 *elements = prepared->elements;
	HnswfPoint point = hnswf_code_vector(codec, vector, centring,
										 query_bits(codec), prepared->elements);
	int32 sum = 0;

	if (codec->bits == 4)
		for (int at = 0; at < codec->padded; at += HNSWF_BLOCK)
			for (int i = 0; i < HNSWF_BLOCK; i++)
				sum += elements[(size_t) at + i];
	prepared->element_sum = sum;
	return point;
}

static void
centre_vector(const HnswfQuery *query, const float *vector,
			  const HnswfCentre *centre, HnswfCentredQuery *centred)
{
	const HnswfCodec *codec = query->codec;
	HnswfPoint point;

	centred->centre = centre;
	if (!query->euclidean)
	{
		double product =
			hnswf_exact_dot(vector, centre->vector, codec->dimensions);
		float centres = 0;

		/*
		 * Take out all that lies along the centre.  That leaves the least to
		 * quantize, also when the query is much shorter than the rows.
		 */
		if (centre->norm > HNSWF_LEAST_NORM)
			centres = (float) (product / (centre->norm * centre->norm));
		if (isinf(centres))
			centres = 0;
		point = hnswf_load_vector(codec, &centred->prepared, vector,
								  (HnswfCentring){true, centre, centres});
		set_inner_product(centred, &point, centres, product);
	}
	else
	{
		point = hnswf_load_vector(codec, &centred->prepared, vector,
								  (HnswfCentring){true, centre, 1});
		set_euclidean(centred, &point);
	}
}

static inline void
reset_query(HnswfQuery *query, bool euclidean, const float *vector,
			const HnswfCode *code)
{
	query->euclidean = euclidean;
	query->score = hnswf_choose_scorer(query->codec->bits, euclidean);
	query->ncentres = query->codec->ncentres;
	if (query->ncentres > 1)
		hnswf_expect_other_centres(query, vector, code);
}

static void
set_vector(HnswfQuery *query, const float *vector)
{
	reset_query(query, query->codec->metric != HNSWF_INNER_PRODUCT, vector,
				NULL);
	centre_vector(query, vector, &query->codec->centres[0], &query->own);
}

static HnswfPoint
load_code(HnswfQuery *query, const HnswfCode *code, bool euclidean)
{
	HnswfKernelQuery *prepared = &query->own.prepared;

	reset_query(query, euclidean, NULL, code);
	query->own.centre = hnswf_centre_of(query->codec, code);
	if (query->codec->bits == 4)
		prepared->element_sum =
			hnswf_unpack4(query->codec, code->data, prepared->elements);
	else
		memcpy(prepared->elements, code->data, prepared->bytes);
	return (HnswfPoint){
		.norm2 = code->norm2,
		.shift = code->shift,
		.error = hnswf_code_error(code),
		.scale = code->scale,
	};
}

void
hnswf_rotated_set_code(HnswfQuery *query, const HnswfCode *code, bool euclidean)
{
	HnswfCentredQuery *own = &query->own;
	HnswfPoint point = load_code(
		query, code, euclidean || query->codec->metric != HNSWF_INNER_PRODUCT);

	if (query->euclidean)
		set_euclidean(own, &point);
	else
		set_inner_product(own, &point, 1,
						  own->centre->norm * own->centre->norm + point.shift);
}

static double
vector_norm(const HnswfCodec *codec, const HnswfCode *code)
{
	double centre = hnswf_centre_of(codec, code)->norm;

	return sqrt(fabs(code->norm2 + 2.0 * code->shift + centre * centre));
}

const HnswfCodeOps hnswf_rotated_ops = {
	.max_dimensions = HNSWF_MAX_DIMENSIONS,
	.default_bits = default_bits,
	.prepare = prepare,
	.encode = hnswf_dense_encode,
	.blend = hnswf_dense_blend,
	.mean = hnswf_dense_mean,
	.set_vector = set_vector,
	.set_code = hnswf_rotated_set_code,
	.centre_vector = centre_vector,
	.margin = hnswf_rotated_margin,
	.likely_error = hnswf_rotated_likely_error,
	.operator_bound = hnswf_rotated_operator_bound,
	.vector_norm = vector_norm,
};
