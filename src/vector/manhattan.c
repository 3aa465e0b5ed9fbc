/*
 * manhattan.c
 *	  Estimating L1 distances.
 *
 * That distance does not survive a rotation, so these are dense codes without
 * one.  They have centres, means and clusters just as the rotated ones do.  A
 * query keeps its floats, since each code has a scale of its own.
 *
 * Code units are the squared distance divided by the dimensions, which is never
 * more than the squared Euclidean distance, and usually over half of it.
 */
#include "postgres.h"

#include <math.h>

#include "vector/codec.h"
#include "vector/lanes.h"

/* The most dimensions of 8 bits that surely fit a page. */
#define MOST_BYTES 8000

/* Unrotated elements differ too much in size for 4 bits to do well. */
static int
default_bits(int dimensions)
{
	return dimensions < 16 ? 32 : dimensions <= MOST_BYTES ? 8 : 4;
}

static void
prepare(HnswfCodec *codec, uint32 seed)
{
	hnswf_dense_prepare(codec);
	codec->query_bytes = codec->padded * (int) sizeof(float);
}

/* Writes the point that a code stands for, with its padding. */
static void
expand(const HnswfCodec *codec, const HnswfCode *code, float *restrict point)
{
	const int8 *restrict elements = (const int8 *) code->data;
	float scale = code->scale;

	if (codec->bits == 32)
	{
		memcpy(point, code->data, codec->bytes);
		return;
	}
	if (codec->bits == 4)
	{
		hnswf_unpack4(codec, code->data, (int8 *) codec->levels);
		elements = (const int8 *) codec->levels;
	}
	for (int left = codec->bytes * 8 / codec->bits; left > 0;
		 left -= HNSWF_BLOCK)
	{
		for (int i = 0; i < HNSWF_BLOCK; i++)
			point[i] = scale * (float) elements[i];
		point += HNSWF_BLOCK;
		elements += HNSWF_BLOCK;
	}
}

/* Each element that pads a 4-bit code adds the scale to the kernel's sum. */
static void
describe_point(const HnswfCodec *codec, const HnswfCentre *centre, double norm2,
			   double error, HnswfCentredQuery *centred)
{
	centred->centre = centre;
	centred->norm = sqrt(fabs(norm2));
	centred->error = error;
	centred->prepared.factor = 1 / sqrtf((float) codec->dimensions);
	centred->prepared.weight =
		codec->bits == 4 ? (float) (codec->dimensions - 2 * codec->bytes) : 0;
}

static void
centre_vector(const HnswfQuery *query, const float *vector,
			  const HnswfCentre *centre, HnswfCentredQuery *centred)
{
	HnswfPoint point = hnswf_code_vector(query->codec, vector,
										 (HnswfCentring){false, centre, 1}, 32,
										 centred->prepared.elements);

	describe_point(query->codec, centre, point.norm2, point.error, centred);
}

static void
reset_query(HnswfQuery *query)
{
	int bits = query->codec->bits;

	query->euclidean = true;
	query->code_error = 0;
	query->ncentres = query->codec->ncentres;
	query->score = bits == 32  ? hnswf_kernels->manhattan32
				   : bits == 8 ? hnswf_kernels->manhattan8
							   : hnswf_kernels->manhattan4;
}

static void
set_vector(HnswfQuery *query, const float *vector)
{
	const HnswfCodec *codec = query->codec;

	reset_query(query);
	if (query->ncentres > 1)
		hnswf_expect_other_centres(query, vector, NULL);

	/* A Euclidean query may have left its integers in the padding. */
	memset(query->own.prepared.elements, 0, codec->query_bytes);
	centre_vector(query, vector, &codec->centres[0], &query->own);
}

/* No offset corrects an L1 distance, so other centres need the vector. */
static void
set_code(HnswfQuery *query, const HnswfCode *code, bool euclidean)
{
	const HnswfCodec *codec = query->codec;

	if (euclidean)
		hnswf_rotated_set_code(query, code, true);
	else if (codec->ncentres > 1)
	{
		hnswf_decode(codec, code, codec->trial);
		set_vector(query, codec->trial);
	}
	else
	{
		reset_query(query);
		expand(codec, code, query->own.prepared.elements);
		describe_point(codec, &codec->centres[0], code->norm2, 0, &query->own);
	}
	query->code_error =
		hnswf_code_error(code) +
		4 * HNSWF_ROUNDOFF *
			(sqrtf(fabsf(code->norm2)) +
			 (codec->ncentres > 1 ? hnswf_centre_of(codec, code)->norm : 0)) +
		HNSWF_LEAST_NORM;
}

/*
 * An element's error adds to the distance as often as it takes away, unless the
 * query's element lies within it, as when both vectors have a zero there.  This
 * sums what such elements added.
 */
static double
sum_within_error(const HnswfCodec *codec, const HnswfCentredQuery *centred,
				 const HnswfCode *code)
{
	const float *query = centred->prepared.elements;
	float half_step = codec->bits == 4 ? code->scale : code->scale / 2;
	HnswfFloat4 sum = {0};

	if (codec->bits == 32)
		return 0;
	expand(codec, code, codec->trial);
	for (int i = 0; i < codec->dimensions; i += 4)
	{
		HnswfFloat4 apart =
			hnswf_abs4(hnswf_load4(query + i) - hnswf_load4(codec->trial + i));

		sum += hnswf_select4(apart <= half_step, apart, hnswf_splat4(0));
	}
	return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

/*
 * How far the square root of the estimate may be off.  An error's L1 norm is at
 * most sqrt(dimensions) times the Euclidean one, which the code stores.
 */
static double
root_error(const HnswfQuery *query, const HnswfCode *code, double root,
		   HnswfMargin kind)
{
	const HnswfCodec *codec = query->codec;
	const HnswfCentredQuery *centred = hnswf_query_for(query, code);
	double error = hnswf_code_error(code) + centred->error + query->code_error;
	double padding = -centred->prepared.weight * fabsf(code->scale);

	if (kind == HNSWF_MARGIN_LIKELY)
	{
		double likely =
			centred->prepared.factor * (HNSWF_LIKELY_DEVIATIONS * error +
										sum_within_error(codec, centred, code));

		error = Min(likely, error);
	}
	return error + 2 * HNSWF_LEAST_NORM +
		   codec->rounding[kind] * (root + error + padding) +
		   8 * HNSWF_ROUNDOFF * (centred->norm + sqrtf(fabsf(code->norm2)));
}

static float
margin(const HnswfQuery *query, const HnswfCode *code, float estimate,
	   HnswfMargin kind)
{
	double root = sqrtf(fabsf(estimate));
	double error = root_error(query, code, root, kind);

	if (!(error < FLT_MAX && fabsf(estimate) < FLT_MAX))
		return INFINITY;
	return hnswf_finish_margin(
		error < root ? error * (2 * root - error) : estimate, estimate);
}

static float
likely_error(const HnswfQuery *query, const HnswfCode *code, float estimate)
{
	double root = sqrtf(fabsf(estimate));
	double error = root_error(query, code, root, HNSWF_MARGIN_LIKELY);

	return hnswf_finish_margin(error * (2 * root + error), estimate);
}

static double
operator_bound(const HnswfQuery *query, float bound)
{
	const HnswfCodec *codec = query->codec;

	return bound > 0 ? sqrt((double) bound * codec->dimensions) *
						   (1 - codec->rounding[HNSWF_MARGIN_CERTAIN])
					 : 0;
}

const HnswfCodeOps hnswf_manhattan_ops = {
	.max_dimensions = HNSWF_MAX_DIMENSIONS,
	.default_bits = default_bits,
	.prepare = prepare,
	.encode = hnswf_dense_encode,
	.blend = hnswf_dense_blend,
	.mean = hnswf_dense_mean,
	.set_vector = set_vector,
	.set_code = set_code,
	.centre_vector = centre_vector,
	.margin = margin,
	.likely_error = likely_error,
	.operator_bound = operator_bound,
};
