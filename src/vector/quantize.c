/*
 * quantize.c
 *	  Between a point and the small integers that stand for it.
 *
 * The scale is chosen so that the error is orthogonal to the point, as in
 * RaBitQ (Gao and Long, 2024).  Then an estimate's noise shrinks with the
 * distance, and is least for the rows that matter.
 *
 * Loops run over blocks of a fixed length so that compilers vectorize them.
 */
#include "postgres.h"

#include <math.h>

#include "vector/codec.h"
#include "vector/lanes.h"

/*
 * Distances between 4-bit levels to try, in standard deviations.  The first is
 * the best for a Gaussian.
 */
static const float steps4[] = {0.335f, 0.30f, 0.37f};

/* Products of floats are exact in doubles, and never overflow. */
double
hnswf_exact_dot(const float *a, const float *b, int n)
{
	double sums[8] = {0};

	for (; n >= 8; n -= 8, a += 8, b += 8)
	{
#pragma GCC unroll 8
		for (int i = 0; i < 8; i++)
			sums[i] += (double) a[i] * b[i];
	}
	for (int i = 0; i < n; i++)
		sums[0] += (double) a[i] * b[i];
	return ((sums[0] + sums[2]) + (sums[4] + sums[6])) +
		   ((sums[1] + sums[3]) + (sums[5] + sums[7]));
}

static float
greatest_magnitude(const HnswfCodec *codec)
{
	HnswfFloat4 most = {0};

	for (int i = 0; i < codec->dimensions; i += 4)
	{
		HnswfFloat4 x = hnswf_abs4(hnswf_load4(codec->point + i));

		most = hnswf_select4(x > most, x, most);
	}
	return Max(Max(most[0], most[1]), Max(most[2], most[3]));
}

/*
 * Rounds each element to the nearest of "count" levels, which lie "step" apart
 * and symmetrically about zero.  Writes twice the level, an integer.
 */
static void
round_to_levels(const HnswfCodec *codec, int count, float step, float *levels)
{
	const HnswfFloat4 lowest = hnswf_splat4(0);
	const HnswfFloat4 highest = hnswf_splat4((float) count - 1);
	const float *point = codec->point;
	int dimensions = codec->dimensions;
	float per_step = 1 / step;

	for (int i = 0; i < dimensions; i += 4)
	{
		HnswfFloat4 x = hnswf_load4(point + i) * per_step + (float) count / 2;

		x = hnswf_select4(x > lowest, x, lowest);
		x = hnswf_select4(x < highest, x, highest);
		x = __builtin_convertvector(__builtin_convertvector(x, HnswfInt4),
									HnswfFloat4);
		hnswf_store4(levels + i, x + x - highest);
	}
	memset(levels + dimensions, 0,
		   (codec->padded - dimensions) * sizeof(float));
}

/* Sets the scale and the error of a point that "levels" stand for. */
static void
fit_scale(const HnswfCodec *codec, const float *levels, HnswfPoint *point)
{
	double along = hnswf_exact_dot(levels, codec->point, codec->dimensions);
	double length2 = hnswf_exact_dot(levels, levels, codec->dimensions);
	double scale = point->scale = (float) (point->norm2 / along);

	/* The last term outweighs what the subtraction may cancel. */
	point->error = sqrt(scale * scale * length2 - 2 * scale * along +
						point->norm2 + 1e-11 * point->norm2);
}

static void
quantize8(const HnswfCodec *codec, HnswfPoint *point, int8 *restrict data)
{
	const float *restrict levels = codec->levels;

	round_to_levels(codec, 255, greatest_magnitude(codec) / 127, codec->levels);
	fit_scale(codec, codec->levels, point);

	point->scale *= 2;
	for (int left = codec->dimensions; left > 0; left -= HNSWF_BLOCK)
	{
		for (int i = 0; i < HNSWF_BLOCK; i++)
			data[i] = (int8) ((int32) levels[i] >> 1);
		data += HNSWF_BLOCK;
		levels += HNSWF_BLOCK;
	}
}

static void
pack4(const float *restrict low, int bytes, uint8 *restrict data)
{
	const float *restrict high = low + bytes;

	for (; bytes > 0; bytes -= HNSWF_BLOCK)
	{
		for (int i = 0; i < HNSWF_BLOCK; i++)
			data[i] = (uint8) (((int32) low[i] + 15) >> 1 |
							   ((int32) high[i] + 15) >> 1 << 4);
		data += HNSWF_BLOCK;
		low += HNSWF_BLOCK;
		high += HNSWF_BLOCK;
	}
}

static void
quantize4(const HnswfCodec *codec, HnswfPoint *point, uint8 *data)
{
	float deviation = (float) sqrt(point->norm2 / codec->dimensions);
	float *best = codec->levels;
	float *levels = codec->trial;

	point->error = INFINITY;
	for (int i = 0; i < (int) lengthof(steps4); i++)
	{
		HnswfPoint trial = *point;

		round_to_levels(codec, 16, steps4[i] * deviation, levels);
		fit_scale(codec, levels, &trial);
		if (trial.error < point->error)
		{
			float *spare = best;

			*point = trial;
			best = levels;
			levels = spare;
		}
	}
	pack4(best, codec->bytes, data);
}

HnswfPoint
hnswf_quantize(const HnswfCodec *codec, int bits, void *data)
{
	HnswfPoint point = {
		.norm2 = hnswf_exact_dot(codec->point, codec->point, codec->dimensions),
	};

	memset(data, 0, hnswf_data_bytes(codec->dimensions, bits));

	if (point.norm2 < HNSWF_LEAST_NORM * HNSWF_LEAST_NORM)
		point.norm2 = 0;
	else if (!(point.norm2 <= HNSWF_GREATEST_NORM * HNSWF_GREATEST_NORM))
	{
		point.norm2 = HNSWF_GREATEST_NORM * HNSWF_GREATEST_NORM;
		point.error = INFINITY;
	}
	else if (bits == 4)
		quantize4(codec, &point, data);
	else if (bits == 8)
		quantize8(codec, &point, data);
	else
	{
		point.scale = 1;
		memcpy(data, codec->point, codec->dimensions * sizeof(float));
	}
	return point;
}

int32
hnswf_unpack4(const HnswfCodec *codec, const uint8 *data, int8 *elements)
{
	typedef uint8 Bytes __attribute__((vector_size(HNSWF_BLOCK)));
	typedef uint16 Pairs __attribute__((vector_size(HNSWF_BLOCK)));
	int bytes = codec->bytes;
	Pairs sums = {0};
	int32 sum = 0;

	/* A lane gains at most 60 from each of at most 500 blocks. */
	for (int at = 0; at < bytes; at += HNSWF_BLOCK)
	{
		Bytes low;
		Bytes high;

		memcpy(&low, data + at, HNSWF_BLOCK);
		high = low >> 4;
		low &= 15;
		sums += ((Pairs) (low + high) & 255) + ((Pairs) (low + high) >> 8);
		low += low - 15;
		high += high - 15;
		memcpy(elements + at, &low, HNSWF_BLOCK);
		memcpy(elements + bytes + at, &high, HNSWF_BLOCK);
	}
	for (int i = 0; i < HNSWF_BLOCK / 2; i++)
		sum += sums[i];
	sum = 2 * sum - 15 * 2 * bytes;

	/* No level is zero, so the padding has to be taken out. */
	for (int i = codec->dimensions; i < 2 * bytes; i++)
	{
		sum -= elements[i];
		elements[i] = 0;
	}
	return sum;
}
