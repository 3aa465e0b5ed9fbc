/*
 * encode.c
 *	  Making the codes of dense vectors, from vectors and from other codes.
 *
 * A vector becomes a "point" by being normalized (under cosine), centred and
 * (except under L1) rotated; a code is a quantized point.
 */
#include "postgres.h"

#include <math.h>

#include "common/hashfn.h"

#include "vector/codec.h"

StaticAssertDecl(offsetof(HnswfCode, data) == HNSWF_BLOCK,
				 "a code's header is one block");

/* The factor that normalizes a vector, if the metric asks for that. */
static double
normalizer(HnswfMetric metric, int dimensions, const float *vector)
{
	double norm2;

	if (metric != HNSWF_COSINE)
		return 1;
	norm2 = hnswf_exact_dot(vector, vector, dimensions);
	return norm2 > 0 ? 1 / sqrt(norm2) : 0;
}

void
hnswf_normalize(HnswfMetric metric, int dimensions, const float *vector,
				float *normalized)
{
	double factor = normalizer(metric, dimensions, vector);

	for (int i = 0; i < dimensions; i++)
		normalized[i] = (float) (factor * vector[i]);
}

void
hnswf_dense_prepare(HnswfCodec *codec)
{
	int padded = TYPEALIGN(2 * HNSWF_BLOCK, codec->dimensions);

	codec->padded = padded;
	codec->point = palloc0(padded * sizeof(float));
	codec->levels = palloc(padded * sizeof(float));
	codec->trial = palloc(padded * sizeof(float));
	codec->sum = palloc(padded * sizeof(double));
	hnswf_prepare_margins(codec);
}

int
hnswf_nearest_centre(const HnswfCodec *codec, const float *vector,
					 float *distance)
{
	int nearest = 0;

	*distance = INFINITY;
	for (int i = 0; i < codec->ncentres; i++)
	{
		float to_centre = hnswf_kernels->squared_distance(
			vector, codec->centres[i].vector, codec->dimensions);

		if (to_centre < *distance)
		{
			*distance = to_centre;
			nearest = i;
		}
	}
	return nearest;
}

/*
 * Working in doubles keeps the error relative to the result, however far from
 * the origin the centre is.
 */
static void
subtract_centre(float *restrict point, double factor,
				const float *restrict centre, double centres, int padded)
{
	for (; padded > 0; padded -= HNSWF_BLOCK)
	{
		for (int i = 0; i < HNSWF_BLOCK; i++)
			point[i] = (float) (factor * point[i] - centres * centre[i]);
		point += HNSWF_BLOCK;
		centre += HNSWF_BLOCK;
	}
}

/* Copies the vector to codec->point, with 0 in place of -0. */
static void
load_vector(const HnswfCodec *codec, const float *vector)
{
	float *point = codec->point;

	memcpy(point, vector, codec->dimensions * sizeof(float));
	for (int left = codec->padded; left > 0; left -= HNSWF_BLOCK)
	{
		for (int i = 0; i < HNSWF_BLOCK; i++)
			point[i] += 0.0f;
		point += HNSWF_BLOCK;
	}
}

/* As hnswf_code_vector, for the vector in codec->point. */
static HnswfPoint
code_loaded(const HnswfCodec *codec, HnswfCentring centring, int bits,
			void *data)
{
	const float *centre = centring.centre->vector;
	double factor =
		centring.normalize
			? normalizer(codec->metric, codec->dimensions, codec->point)
			: 1;
	double shift = 0;
	HnswfPoint point;

	subtract_centre(codec->point, factor, centre, centring.multiple,
					codec->padded);
	if (codec->metric == HNSWF_INNER_PRODUCT)
		shift = hnswf_exact_dot(centre, codec->point, codec->dimensions);
	if (codec->rotation != NULL)
		hnswf_rotate(codec->rotation, codec->point);

	point = hnswf_quantize(codec, bits, data);
	point.shift = isinf(point.error) ? 0 : shift;

	/* The cosine operator's sums overflow or vanish: it may say anything. */
	if (factor < 1 / HNSWF_GREATEST_NORM || factor > 1 / HNSWF_LEAST_NORM)
		point.error = INFINITY;
	return point;
}

HnswfPoint
hnswf_code_vector(const HnswfCodec *codec, const float *vector,
				  HnswfCentring centring, int bits, void *data)
{
	load_vector(codec, vector);
	return code_loaded(codec, centring, bits, data);
}

uint16
hnswf_round_error_up(double error)
{
	float single = (float) (error * (1 + FLT_EPSILON));
	uint32 bits;

	memcpy(&bits, &single, sizeof(bits));
	return (uint16) ((bits + 0xFFFF) >> 16);
}

static void
write_header(const HnswfPoint *point, int centre, uint16 fingerprint,
			 HnswfCode *code)
{
	code->scale = point->scale;
	code->norm2 = (float) point->norm2;
	code->shift = (float) point->shift;
	code->error = hnswf_round_error_up(point->error);
	code->fingerprint = fingerprint;
	if (centre > 0)
	{
		code->error |= HNSWF_LATER_CENTRE;
		code->fingerprint += centre - fingerprint % HNSWF_MAX_CENTRES;
	}
}

void
hnswf_dense_encode(const HnswfCodec *codec, int centre, const float *vector,
				   HnswfCode *code)
{
	HnswfCentring centring = {true, &codec->centres[centre], 1};
	uint32 hash;
	HnswfPoint point;

	load_vector(codec, vector);
	hash = hash_bytes((const unsigned char *) codec->point,
					  codec->dimensions * (int) sizeof(float));
	point = code_loaded(codec, centring, codec->bits, code->data);
	write_header(&point, centre, (uint16) hash, code);
}

static void
add_scaled(double *restrict sum, const int8 *restrict elements, double scale,
		   int dimensions)
{
	for (; dimensions > 0; dimensions -= HNSWF_BLOCK)
	{
		for (int i = 0; i < HNSWF_BLOCK; i++)
			sum[i] += scale * elements[i];
		sum += HNSWF_BLOCK;
		elements += HNSWF_BLOCK;
	}
}

/* Adds the point that a code stands for to codec->sum. */
static void
add_point(const HnswfCodec *codec, const HnswfCode *code)
{
	const int8 *elements = (const int8 *) code->data;

	if (codec->bits == 32)
	{
		for (int i = 0; i < codec->dimensions; i++)
			codec->sum[i] += ((const float *) code->data)[i];
		return;
	}
	if (codec->bits == 4)
	{
		hnswf_unpack4(codec, code->data, (int8 *) codec->levels);
		elements = (const int8 *) codec->levels;
	}
	add_scaled(codec->sum, elements, code->scale, codec->dimensions);
}

void
hnswf_decode(const HnswfCodec *codec, const HnswfCode *code, float *vector)
{
	const float *centre = hnswf_centre_of(codec, code)->vector;

	memset(codec->sum, 0, codec->padded * sizeof(double));
	add_point(codec, code);
	for (int i = 0; i < codec->dimensions; i++)
		vector[i] = (float) codec->sum[i];
	if (codec->rotation != NULL)
		hnswf_rotate_back(codec->rotation, vector);
	for (int i = 0; i < codec->dimensions; i++)
		vector[i] += centre[i];
}

/* The blend is the mean. */
void
hnswf_dense_blend(const HnswfCodec *codec, const HnswfCode *code, int part,
				  int parts, float *vector)
{
	hnswf_decode(codec, code, codec->trial);
	for (int i = 0; i < codec->dimensions; i++)
		vector[i] += codec->trial[i] / (float) parts;
}

/* Of two that are as common, the later, which was added to do better. */
static int
commonest_centre(const HnswfCode *const *codes, int n, int *count)
{
	int counts[HNSWF_MAX_CENTRES] = {0};
	int commonest = 0;

	for (int i = 0; i < n; i++)
		counts[hnswf_code_centre(codes[i])]++;
	for (int centre = 1; centre < HNSWF_MAX_CENTRES; centre++)
		if (counts[centre] >= counts[commonest])
			commonest = centre;
	*count = counts[commonest];
	return commonest;
}

float
hnswf_dense_mean(const HnswfCodec *codec, const HnswfCode *const *codes, int n,
				 HnswfCode *mean)
{
	int count;
	int centre = commonest_centre(codes, n, &count);
	double norm2 = 0;
	double shift = 0;
	double spread;
	HnswfPoint point;

	Assert(n > 0);
	memset(codec->sum, 0, codec->padded * sizeof(double));
	for (int i = 0; i < n; i++)
	{
		if (hnswf_code_centre(codes[i]) != centre)
			continue;
		add_point(codec, codes[i]);
		norm2 += codes[i]->norm2;
		shift += codes[i]->shift;
	}
	for (int i = 0; i < codec->dimensions; i++)
		codec->point[i] = (float) (codec->sum[i] / count);

	point = hnswf_quantize(codec, codec->bits, mean->data);
	point.shift = shift / count;
	write_header(&point, centre, 0, mean);

	spread = norm2 / count - point.norm2;
	return spread > 0 ? (float) spread : 0;
}
