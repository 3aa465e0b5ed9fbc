/*
 * rotate.c
 *	  A seeded orthogonal transform that spreads a vector over its elements.
 *
 * After it, any vector's elements look Gaussian, so one quantizer suits all
 * data.  A pass flips random signs in a window of the vector and applies the
 * Walsh-Hadamard transform there.  The window is the greatest power of two that
 * fits, and lies at the start and at the end in turn.  As those two may barely
 * overlap, the halves of the vector are mixed after the second pass.
 *
 * Stored codes depend on every detail here, the random numbers included.
 */
#include "postgres.h"

#include <math.h>

#include "vector/code.h"
#include "vector/lanes.h"
#include "vector/rotate.h"

#define PASSES 4

struct HnswfRotation
{
	int dimensions;
	int window;

	/* Each pattern of four signs, scaled so that a pass keeps the norm. */
	float patterns[16][4];

	/* For each pass and four elements; the low four bits choose a pattern. */
	uint8 flips[FLEXIBLE_ARRAY_MEMBER];
};

/* SplitMix64.  PostgreSQL's generator may change between versions. */
static uint64
next_random(uint64 *state)
{
	uint64 z = *state += UINT64CONST(0x9E3779B97F4A7C15);

	z = (z ^ (z >> 30)) * UINT64CONST(0xBF58476D1CE4E5B9);
	z = (z ^ (z >> 27)) * UINT64CONST(0x94D049BB133111EB);
	return z ^ (z >> 31);
}

HnswfRotation *
hnswf_rotation_create(int dimensions, uint32 seed)
{
	HnswfRotation *rotation;
	uint64 state = seed;
	int window = 1;
	int flips;
	float scale;

	while (window * 2 <= dimensions)
		window *= 2;
	flips = TYPEALIGN(8, PASSES * window / 4);
	scale = (float) (1 / sqrt(window));

	rotation = palloc0(offsetof(HnswfRotation, flips) + flips);
	rotation->window = window;
	rotation->dimensions = dimensions;

	for (int pattern = 0; pattern < 16; pattern++)
		for (int i = 0; i < 4; i++)
			rotation->patterns[pattern][i] = pattern >> i & 1 ? -scale : scale;
	for (int i = 0; i < flips; i += 8)
	{
		uint64 bits = next_random(&state);

		for (int j = 0; j < 8; j++)
			rotation->flips[i + j] = (uint8) (bits >> (8 * j));
	}
	return rotation;
}

/* The signs, and the two stages that stay within four elements. */
static void
first_stages(const HnswfRotation *rotation, const uint8 *flips, float *x)
{
	const HnswfFloat4 odd_negative = {1, -1, 1, -1};
	const HnswfFloat4 high_negative = {1, 1, -1, -1};

	for (float *end = x + rotation->window; x < end; x += 4)
	{
		HnswfFloat4 v =
			hnswf_load4(x) * hnswf_load4(rotation->patterns[*flips++ & 15]);

		v = v * odd_negative + (HnswfFloat4){v[1], v[0], v[3], v[2]};
		v = v * high_negative + (HnswfFloat4){v[2], v[3], v[0], v[1]};
		hnswf_store4(x, v);
	}
}

/* The stages that pair elements "gap" and twice "gap" apart. */
static void
two_stages(float *x, size_t window, size_t gap)
{
	for (float *group = x; group < x + window; group += 4 * gap)
		for (float *p = group; p < group + gap; p += 4)
		{
			HnswfFloat4 a = hnswf_load4(p);
			HnswfFloat4 b = hnswf_load4(p + gap);
			HnswfFloat4 c = hnswf_load4(p + 2 * gap);
			HnswfFloat4 d = hnswf_load4(p + 3 * gap);

			hnswf_store4(p, (a + b) + (c + d));
			hnswf_store4(p + gap, (a - b) + (c - d));
			hnswf_store4(p + 2 * gap, (a + b) - (c + d));
			hnswf_store4(p + 3 * gap, (a - b) - (c - d));
		}
}

/* Replaces n pairs by their scaled sums and differences. */
static inline void
butterflies(float *x, float *y, size_t n, float scale)
{
	for (size_t i = 0; i < n; i += 4)
	{
		HnswfFloat4 a = hnswf_load4(x + i);
		HnswfFloat4 b = hnswf_load4(y + i);

		hnswf_store4(x + i, (a + b) * scale);
		hnswf_store4(y + i, (a - b) * scale);
	}
}

static inline float *
window_of(const HnswfRotation *rotation, int pass, float *vector)
{
	return pass % 2 == 0 ? vector
						 : vector + rotation->dimensions - rotation->window;
}

static inline const uint8 *
flips_of(const HnswfRotation *rotation, int pass)
{
	return rotation->flips + pass * rotation->window / 4;
}

static void
transform(const HnswfRotation *rotation, const uint8 *flips, float *x)
{
	size_t window = rotation->window;
	size_t gap = 4;

	first_stages(rotation, flips, x);
	for (; gap * 4 <= window; gap *= 4)
		two_stages(x, window, gap);
	if (gap < window)
		butterflies(x, x + gap, gap, 1);
}

static void
run_pass(const HnswfRotation *rotation, int pass, float *vector)
{
	transform(rotation, flips_of(rotation, pass),
			  window_of(rotation, pass, vector));
}

/* Without its signs the transform is its own inverse. */
static void
undo_pass(const HnswfRotation *rotation, int pass, float *vector)
{
	static const uint8 no_flips[HNSWF_MAX_DIMENSIONS / 4] = {0};
	const uint8 *flips = flips_of(rotation, pass);
	float *x = window_of(rotation, pass, vector);

	transform(rotation, no_flips, x);
	for (int i = 0; i < rotation->window; i++)
		x[i] = flips[i / 4] >> i % 4 & 1 ? -x[i] : x[i];
}

static void
mix_halves(const HnswfRotation *rotation, float *vector)
{
	int half = TYPEALIGN_DOWN(4, rotation->dimensions / 2);

	butterflies(vector, vector + rotation->dimensions - half, half,
				(float) M_SQRT1_2);
}

void
hnswf_rotate(const HnswfRotation *rotation, float *vector)
{
	if (rotation->dimensions < 4)
		return;
	run_pass(rotation, 0, vector);
	run_pass(rotation, 1, vector);
	mix_halves(rotation, vector);
	run_pass(rotation, 2, vector);
	run_pass(rotation, 3, vector);
}

void
hnswf_rotate_back(const HnswfRotation *rotation, float *vector)
{
	if (rotation->dimensions < 4)
		return;
	undo_pass(rotation, 3, vector);
	undo_pass(rotation, 2, vector);
	mix_halves(rotation, vector);
	undo_pass(rotation, 1, vector);
	undo_pass(rotation, 0, vector);
}
