/*
 * encode.c
 *	  Making codes from vectors, and from other codes.
 */
#include "postgres.h"

#include <math.h>

#include "common/hashfn.h"

#include "vector/codec.h"

StaticAssertDecl(offsetof(HnswfCode, data) == HNSWF_BLOCK,
				 "a code's header is one block");

int
hnswf_default_bits(int dimensions)
{
	return dimensions < 16 ? 32 : dimensions < 256 ? 8 : 4;
}

int
hnswf_code_size(int dimensions, int bits)
{
	return HNSWF_BLOCK + TYPEALIGN(HNSWF_BLOCK, (dimensions * bits + 7) / 8);
}

int
hnswf_codec_code_size(const HnswfCodec *codec)
{
	return HNSWF_BLOCK + codec->bytes;
}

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
hnswf_centre_add(HnswfMetric metric, int dimensions, const float *vector,
				 double *sum)
{
	double factor = normalizer(metric, dimensions, vector);

	for (int i = 0; i < dimensions; i++)
		sum[i] += factor * vector[i];
}

bool
hnswf_vector_has_code(HnswfMetric metric, int dimensions, const float *vector)
{
	if (metric != HNSWF_COSINE)
		return true;
	for (int i = 0; i < dimensions; i++)
		if (vector[i] != 0)
			return true;
	return false;
}

HnswfCodec *
hnswf_codec_create(HnswfMetric metric, int dimensions, int bits, uint32 seed,
				   const float *centre)
{
	HnswfCodec *codec = palloc(sizeof(HnswfCodec));
	int padded = TYPEALIGN(2 * HNSWF_BLOCK, dimensions);

	Assert(bits == 4 || bits == 8 || bits == 32);
	Assert(dimensions >= 1 && dimensions <= HNSWF_MAX_DIMENSIONS);

	*codec = (HnswfCodec){
		.metric = metric,
		.dimensions = dimensions,
		.bits = bits,
		.bytes = hnswf_code_size(dimensions, bits) - HNSWF_BLOCK,
		.padded = padded,
		.rotation = hnswf_rotation_create(dimensions, seed),
		.centre = palloc0(padded * sizeof(float)),
		.centre_norm = sqrt(hnswf_exact_dot(centre, centre, dimensions)),
		.point = palloc0(padded * sizeof(float)),
		.levels = palloc(padded * sizeof(float)),
		.trial = palloc(padded * sizeof(float)),
		.sum = palloc(padded * sizeof(double)),
	};
	memcpy(codec->centre, centre, dimensions * sizeof(float));
	hnswf_prepare_margins(codec);
	return codec;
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
code_loaded(const HnswfCodec *codec, float centres, int bits, void *data)
{
	double factor = normalizer(codec->metric, codec->dimensions, codec->point);
	double shift = 0;
	HnswfPoint point;

	subtract_centre(codec->point, factor, codec->centre, centres,
					codec->padded);
	if (codec->metric == HNSWF_INNER_PRODUCT)
		shift = hnswf_exact_dot(codec->centre, codec->point, codec->dimensions);
	hnswf_rotate(codec->rotation, codec->point);

	point = hnswf_quantize(codec, bits, data);
	point.shift = isinf(point.error) ? 0 : shift;

	/* The cosine operator's sums overflow or vanish: it may say anything. */
	if (factor < 1 / HNSWF_GREATEST_NORM || factor > 1 / HNSWF_LEAST_NORM)
		point.error = INFINITY;
	return point;
}

HnswfPoint
hnswf_code_vector(const HnswfCodec *codec, const float *vector, float centres,
				  int bits, void *data)
{
	load_vector(codec, vector);
	return code_loaded(codec, centres, bits, data);
}

/* The upper half of a float that is no less than the error. */
static uint16
round_error_up(double error)
{
	float single = (float) (error * (1 + FLT_EPSILON));
	uint32 bits;

	memcpy(&bits, &single, sizeof(bits));
	return (uint16) ((bits + 0xFFFF) >> 16);
}

static void
write_header(const HnswfPoint *point, uint16 fingerprint, HnswfCode *code)
{
	code->scale = point->scale;
	code->norm2 = (float) point->norm2;
	code->shift = (float) point->shift;
	code->error = round_error_up(point->error);
	code->fingerprint = fingerprint;
}

void
hnswf_encode(const HnswfCodec *codec, const float *vector, HnswfCode *code)
{
	uint32 hash;
	HnswfPoint point;

	load_vector(codec, vector);
	hash = hash_bytes((const unsigned char *) codec->point,
					  codec->dimensions * (int) sizeof(float));
	point = code_loaded(codec, 1, codec->bits, code->data);
	write_header(&point, (uint16) hash, code);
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
	memset(codec->sum, 0, codec->padded * sizeof(double));
	add_point(codec, code);
	for (int i = 0; i < codec->dimensions; i++)
		vector[i] = (float) codec->sum[i];
	hnswf_rotate_back(codec->rotation, vector);
	for (int i = 0; i < codec->dimensions; i++)
		vector[i] += codec->centre[i];
}

float
hnswf_code_mean(const HnswfCodec *codec, const HnswfCode *const *codes, int n,
				HnswfCode *mean)
{
	double norm2 = 0;
	double shift = 0;
	double spread;
	HnswfPoint point;

	Assert(n > 0);
	memset(codec->sum, 0, codec->padded * sizeof(double));
	for (int i = 0; i < n; i++)
	{
		add_point(codec, codes[i]);
		norm2 += codes[i]->norm2;
		shift += codes[i]->shift;
	}
	for (int i = 0; i < codec->dimensions; i++)
		codec->point[i] = (float) (codec->sum[i] / n);

	point = hnswf_quantize(codec, codec->bits, mean->data);
	point.shift = shift / n;
	write_header(&point, 0, mean);

	spread = norm2 / n - point.norm2;
	return spread > 0 ? (float) spread : 0;
}
