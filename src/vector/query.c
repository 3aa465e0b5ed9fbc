/*
 * query.c
 *	  Estimating the distances from one vector or code to many codes.
 *
 * With q and x the points of the query and of a row, and c the centre,
 *
 *		squared distance = |q|^2 + |x|^2 - 2 q.x
 *
 * and, if the query's vector is q + a c and the row's is x + c,
 *
 *		negative inner product = -(query's vector).c - a c.x - q.x
 *
 * Only q.x is estimated; a code stores |x|^2 and c.x.
 */
#include "postgres.h"

#include <math.h>

#include "vector/codec.h"
#include "vector/lanes.h"

/* Codes that hnswf_estimate_run hands to a kernel at once. */
#define RUN_BATCH 64

/* How a group's spread counts in its rank; see hnswf_group_ranks. */
#define SPREAD_WEIGHT 0.5f
#define SPREAD_DEVIATIONS 3

/* A vector is quantized more finely than 4-bit codes are. */
static int
query_bits(const HnswfCodec *codec)
{
	return Max(codec->bits, 8);
}

HnswfQuery *
hnswf_query_create(const HnswfCodec *codec)
{
	HnswfQuery *query = palloc0(sizeof(HnswfQuery));
	char *space = palloc0(codec->padded * query_bits(codec) / 8 +
						  HNSWF_QUERY_PADDING + PG_CACHE_LINE_SIZE);

	query->codec = codec;
	query->prepared.elements = (void *) CACHELINEALIGN(space);
	query->prepared.bytes = codec->bytes;
	return query;
}

static HnswfScorer
choose_scorer(int bits, bool euclidean)
{
	if (bits == 32)
		return euclidean ? hnswf_kernels->score32_euclidean
						 : hnswf_kernels->score32;
	return bits == 8 ? hnswf_kernels->score8 : hnswf_kernels->score4;
}

static void
set_point(HnswfQuery *query, const HnswfPoint *point, bool euclidean)
{
	query->score = choose_scorer(query->codec->bits, euclidean);
	query->euclidean = euclidean;
	query->norm = sqrt(fabs(point->norm2));
	query->error = point->error;
}

static void
set_euclidean(HnswfQuery *query, const HnswfPoint *point)
{
	set_point(query, point, true);
	query->prepared.base = (float) point->norm2;
	query->prepared.term_offset = offsetof(HnswfCode, norm2);
	query->prepared.weight = 1;
	query->prepared.factor = -2 * point->scale;
}

static void
set_inner_product(HnswfQuery *query, const HnswfPoint *point, float centres,
				  double centre_product)
{
	double along = centres * query->codec->centre_norm;
	double norm2 = point->norm2 + 2.0 * centres * point->shift + along * along;

	set_point(query, point, false);
	query->centres = centres;
	query->vector_norm = sqrt(fabs(norm2));
	query->prepared.base = (float) -centre_product;
	query->prepared.term_offset = offsetof(HnswfCode, shift);
	query->prepared.weight = -centres;
	query->prepared.factor = -point->scale;
}

static HnswfPoint
load_vector(HnswfQuery *query, const float *vector, float centres)
{
	const HnswfCodec *codec = query->codec;
	const int8 *elements = query->prepared.elements;
	HnswfPoint point = hnswf_code_vector(
		codec, vector, centres, query_bits(codec), query->prepared.elements);
	int32 sum = 0;

	if (codec->bits == 4)
		for (int at = 0; at < codec->padded; at += HNSWF_BLOCK)
			for (int i = 0; i < HNSWF_BLOCK; i++)
				sum += elements[(size_t) at + i];
	query->prepared.element_sum = sum;
	return point;
}

void
hnswf_query_set_vector(HnswfQuery *query, const float *vector)
{
	const HnswfCodec *codec = query->codec;
	HnswfPoint point;

	if (codec->metric == HNSWF_INNER_PRODUCT)
	{
		double product =
			hnswf_exact_dot(vector, codec->centre, codec->dimensions);
		float centres = 0;

		/*
		 * Take out all that lies along the centre.  That leaves the least to
		 * quantize, also when the query is much shorter than the rows.
		 */
		if (codec->centre_norm > HNSWF_LEAST_NORM)
			centres =
				(float) (product / (codec->centre_norm * codec->centre_norm));
		if (isinf(centres))
			centres = 0;
		point = load_vector(query, vector, centres);
		set_inner_product(query, &point, centres, product);
	}
	else
	{
		point = load_vector(query, vector, 1);
		set_euclidean(query, &point);
	}
}

static HnswfPoint
load_code(HnswfQuery *query, const HnswfCode *code)
{
	HnswfKernelQuery *prepared = &query->prepared;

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
hnswf_query_set_code(HnswfQuery *query, const HnswfCode *code)
{
	const HnswfCodec *codec = query->codec;
	HnswfPoint point = load_code(query, code);

	if (codec->metric == HNSWF_INNER_PRODUCT)
		set_inner_product(query, &point, 1,
						  codec->centre_norm * codec->centre_norm +
							  point.shift);
	else
		set_euclidean(query, &point);
}

void
hnswf_query_set_code_euclidean(HnswfQuery *query, const HnswfCode *code)
{
	HnswfPoint point = load_code(query, code);

	set_euclidean(query, &point);
}

float
hnswf_estimate(const HnswfQuery *query, const HnswfCode *code)
{
	float estimate;

	query->score(&query->prepared, &code, 1, &estimate);
	return estimate;
}

void
hnswf_estimate_each(const HnswfQuery *query, const HnswfCode *const *codes,
					int n, float *estimates)
{
	query->score(&query->prepared, codes, n, estimates);
}

void
hnswf_estimate_run(const HnswfQuery *query, const void *first, int stride,
				   int n, float *estimates)
{
	const char *next = first;

	for (int done = 0; done < n; done += RUN_BATCH)
	{
		const HnswfCode *codes[RUN_BATCH];
		int count = Min(n - done, RUN_BATCH);

		for (int i = 0; i < count; i++, next += stride)
			codes[i] = (const HnswfCode *) next;
		query->score(&query->prepared, codes, count, estimates + done);
	}
}

float
hnswf_least_estimate(const HnswfQuery *query, const HnswfCode *code)
{
	double centre = query->codec->centre_norm;

	if (query->euclidean)
		return 0;
	return (
		float) (-query->vector_norm *
				sqrt(fabs(code->norm2 + 2.0 * code->shift + centre * centre)));
}

/*
 * By Euclidean distance, a member is on average as far as the mean plus the
 * spread, and the nearest member somewhat less.  By inner product, members
 * scatter about the mean's, so a wide group is the likelier to hold the best.
 */
void
hnswf_group_ranks(const HnswfQuery *query, const float *estimates,
				  const float *spreads, int n, float *ranks)
{
	int i = 0;

	if (query->euclidean)
	{
		for (; i + 4 <= n; i += 4)
			hnswf_store4(ranks + i,
						 hnswf_load4(estimates + i) +
							 SPREAD_WEIGHT * hnswf_load4(spreads + i));
		for (; i < n; i++)
			ranks[i] = estimates[i] + SPREAD_WEIGHT * spreads[i];
	}
	else
	{
		double reach = SPREAD_DEVIATIONS * query->vector_norm /
					   sqrt(query->codec->dimensions);
		float weight = (float) Min(reach, HNSWF_GREATEST_NORM);

		for (; i < n; i++)
			ranks[i] = estimates[i] - weight * sqrtf(spreads[i]);
	}
}
