/*
 * operations.c
 *	  Each metric's kind of code, and the part of code.h that all kinds share.
 */
#include "postgres.h"

#include <math.h>

#include "vector/codec.h"
#include "vector/lanes.h"
#include "vector/sparse.h"

/* How a group's spread counts in its rank; see hnswf_group_ranks. */
#define SPREAD_WEIGHT 0.5f
#define SPREAD_DEVIATIONS 3

static const HnswfCodeOps *const ops_of[HNSWF_LAST_METRIC + 1] = {
	[HNSWF_L2] = &hnswf_rotated_ops,
	[HNSWF_COSINE] = &hnswf_rotated_ops,
	[HNSWF_INNER_PRODUCT] = &hnswf_rotated_ops,
	[HNSWF_L1] = &hnswf_manhattan_ops,
	[HNSWF_HAMMING] = &hnswf_bit_ops,
	[HNSWF_JACCARD] = &hnswf_bit_ops,
	[HNSWF_SPARSE_L2] = &hnswf_sparse_ops,
	[HNSWF_SPARSE_COSINE] = &hnswf_sparse_ops,
	[HNSWF_SPARSE_INNER_PRODUCT] = &hnswf_sparse_ops,
	[HNSWF_SPARSE_L1] = &hnswf_sparse_ops,
};

static bool
is_sparse(HnswfMetric metric)
{
	return ops_of[metric] == &hnswf_sparse_ops;
}

bool
hnswf_metric_is_distance(HnswfMetric metric)
{
	return metric != HNSWF_INNER_PRODUCT &&
		   metric != HNSWF_SPARSE_INNER_PRODUCT;
}

bool
hnswf_metric_is_euclidean(HnswfMetric metric)
{
	return hnswf_metric_is_distance(metric) && metric != HNSWF_L1;
}

bool
hnswf_metric_has_centres(HnswfMetric metric)
{
	return ops_of[metric]->centre_vector != NULL;
}

bool
hnswf_metric_has_ties(HnswfMetric metric)
{
	return ops_of[metric]->has_ties;
}

int
hnswf_vector_floats(HnswfMetric metric, int dimensions)
{
	return is_sparse(metric) ? (int) (sizeof(HnswfSparse) / sizeof(float))
							 : dimensions;
}

int
hnswf_centre_floats(HnswfMetric metric, int dimensions)
{
	return hnswf_metric_has_centres(metric) ? dimensions : 0;
}

int
hnswf_vector_terms(HnswfMetric metric, const float *vector)
{
	return is_sparse(metric) ? ((const HnswfSparse *) vector)->nonzero : 0;
}

bool
hnswf_vector_has_code(HnswfMetric metric, int dimensions, const float *vector)
{
	if (metric == HNSWF_SPARSE_COSINE)
		return hnswf_vector_terms(metric, vector) > 0;
	if (metric != HNSWF_COSINE)
		return true;
	for (int i = 0; i < dimensions; i++)
		if (vector[i] != 0)
			return true;
	return false;
}

HnswfCodeShape
hnswf_choose_shape(HnswfMetric metric, int dimensions, int bits,
				   const int *terms, int n)
{
	HnswfCodeShape shape = {metric, dimensions, bits};

	if (bits == 0 || !hnswf_metric_has_centres(metric))
		shape.bits = ops_of[metric]->default_bits(dimensions);
	if (is_sparse(metric))
		shape.terms = hnswf_choose_terms(dimensions, terms, n);
	return shape;
}

bool
hnswf_shape_is_valid(HnswfCodeShape shape)
{
	const HnswfCodeOps *ops = ops_of[shape.metric];

	if (shape.dimensions < 1 || shape.dimensions > ops->max_dimensions ||
		shape.terms > HNSWF_MAX_TERMS || shape.terms % HNSWF_TERM_GROUP != 0 ||
		(shape.terms > 0) != is_sparse(shape.metric))
		return false;
	if (hnswf_metric_has_centres(shape.metric))
		return shape.bits == 4 || shape.bits == 8 || shape.bits == 32;
	return shape.bits == ops->default_bits(shape.dimensions);
}

/* A term has an index and a weight, and the usual row has fewer than fit. */
int
hnswf_shape_operand_floats(HnswfCodeShape shape)
{
	if (is_sparse(shape.metric))
		return shape.terms;
	return shape.bits == 1 ? shape.dimensions / 32 : shape.dimensions;
}

int
hnswf_code_size(HnswfCodeShape shape)
{
	return HNSWF_BLOCK +
		   hnswf_data_bytes(shape.terms > 0 ? shape.terms : shape.dimensions,
							shape.bits);
}

HnswfCodec *
hnswf_codec_create(HnswfCodeShape shape, uint32 seed, const float *centre)
{
	HnswfCodec *codec = palloc(sizeof(HnswfCodec));

	Assert(hnswf_shape_is_valid(shape));
	*codec = (HnswfCodec){
		.ops = ops_of[shape.metric],
		.context = CurrentMemoryContext,
		.metric = shape.metric,
		.dimensions = shape.dimensions,
		.bits = shape.bits,
		.terms = shape.terms,
		.bytes = hnswf_code_size(shape) - HNSWF_BLOCK,
	};
	codec->ops->prepare(codec, seed);
	hnswf_codec_add_centre(codec, centre);
	return codec;
}

int
hnswf_codec_code_size(const HnswfCodec *codec)
{
	return HNSWF_BLOCK + codec->bytes;
}

void
hnswf_codec_add_centre(HnswfCodec *codec, const float *centre)
{
	int floats = hnswf_centre_floats(codec->metric, codec->dimensions);
	MemoryContext caller = MemoryContextSwitchTo(codec->context);
	float *copy = palloc0(codec->padded * sizeof(float));
	HnswfCentreOffset **offsets =
		palloc0(HNSWF_MAX_CENTRES * sizeof(HnswfCentreOffset *));

	MemoryContextSwitchTo(caller);
	Assert(codec->ncentres < HNSWF_MAX_CENTRES);
	memcpy(copy, centre, floats * sizeof(float));
	codec->centres[codec->ncentres++] = (HnswfCentre){
		copy, sqrt(hnswf_exact_dot(centre, centre, floats)), offsets};
}

int
hnswf_codec_centres(const HnswfCodec *codec)
{
	return codec->ncentres;
}

void
hnswf_encode_at(const HnswfCodec *codec, int centre, const float *vector,
				HnswfCode *code)
{
	codec->ops->encode(codec, centre, vector, code);
}

void
hnswf_encode(const HnswfCodec *codec, const float *vector, HnswfCode *code)
{
	int centre = 0;
	float distance;

	if (codec->ncentres > 1)
	{
		hnswf_normalize(codec->metric, codec->dimensions, vector, codec->point);
		centre = hnswf_nearest_centre(codec, codec->point, &distance);
	}
	hnswf_encode_at(codec, centre, vector, code);
}

void
hnswf_blend(const HnswfCodec *codec, const HnswfCode *code, int part, int parts,
			float *vector)
{
	codec->ops->blend(codec, code, part, parts, vector);
}

bool
hnswf_blends_are_usual(const HnswfCodec *codec)
{
	return codec->ops->blends_are_usual;
}

float
hnswf_code_mean(const HnswfCodec *codec, const HnswfCode *const *codes, int n,
				HnswfCode *mean)
{
	return codec->ops->mean(codec, codes, n, mean);
}

float
hnswf_measure_spread(const HnswfCodec *codec, const HnswfCode *const *codes,
					 int n, const HnswfCode *centroid)
{
	double sum = 0;

	hnswf_query_set_code_euclidean(codec->query, centroid);
	for (int i = 0; i < n; i++)
		sum += hnswf_estimate(codec->query, codes[i]);
	return sum > 0 ? (float) Min(sum / n, FLT_MAX) : 0;
}

void
hnswf_allocate_elements(const HnswfCodec *codec, HnswfKernelQuery *prepared)
{
	char *space =
		palloc0(codec->query_bytes + HNSWF_QUERY_PADDING + PG_CACHE_LINE_SIZE);

	prepared->elements = (void *) CACHELINEALIGN(space);
	prepared->bytes = codec->bytes;
}

HnswfQuery *
hnswf_query_create(const HnswfCodec *codec)
{
	HnswfQuery *query = palloc0(sizeof(HnswfQuery));

	query->codec = codec;
	query->context = CurrentMemoryContext;
	hnswf_allocate_elements(codec, &query->own.prepared);
	return query;
}

void
hnswf_query_set_vector(HnswfQuery *query, const float *vector)
{
	query->codec->ops->set_vector(query, vector);
}

void
hnswf_query_set_code(HnswfQuery *query, const HnswfCode *code)
{
	query->codec->ops->set_code(query, code, false);
}

void
hnswf_query_set_code_euclidean(HnswfQuery *query, const HnswfCode *code)
{
	query->codec->ops->set_code(query, code, true);
}

float
hnswf_estimate(const HnswfQuery *query, const HnswfCode *code)
{
	float estimate;

	query->score(&query->own.prepared, &code, 1, &estimate);
	return estimate;
}

void
hnswf_estimate_each(const HnswfQuery *query, const HnswfCode *const *codes,
					int n, float *estimates)
{
	query->score(&query->own.prepared, codes, n, estimates);
}

void
hnswf_estimate_run(const HnswfQuery *query, const void *first, int stride,
				   int n, float *estimates)
{
	const char *next = first;

	for (int done = 0; done < n; done += HNSWF_RUN_BATCH)
	{
		const HnswfCode *codes[HNSWF_RUN_BATCH];
		int count = Min(n - done, HNSWF_RUN_BATCH);

		for (int i = 0; i < count; i++, next += stride)
			codes[i] = (const HnswfCode *) next;
		query->score(&query->own.prepared, codes, count, estimates + done);
	}
}

float
hnswf_margin(const HnswfQuery *query, const HnswfCode *code, float estimate,
			 HnswfMargin kind)
{
	return query->codec->ops->margin(query, code, estimate, kind);
}

float
hnswf_likely_error(const HnswfQuery *query, const HnswfCode *code,
				   float estimate)
{
	return query->codec->ops->likely_error(query, code, estimate);
}

double
hnswf_operator_bound(const HnswfQuery *query, float bound)
{
	return query->codec->ops->operator_bound(query, bound);
}

bool
hnswf_is_unrelated(const HnswfQuery *query, const HnswfCode *code)
{
	const HnswfCodeOps *ops = query->codec->ops;

	return ops->is_unrelated != NULL && ops->is_unrelated(query, code);
}

float
hnswf_least_estimate(const HnswfQuery *query, const HnswfCode *code)
{
	if (query->euclidean)
		return 0;
	return (float) (-query->own.vector_norm *
					query->codec->ops->vector_norm(query->codec, code));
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
		double reach = SPREAD_DEVIATIONS * query->own.vector_norm /
					   sqrt(query->codec->dimensions);
		float weight = (float) Min(reach, HNSWF_GREATEST_NORM);

		for (; i < n; i++)
			ranks[i] = estimates[i] - weight * sqrtf(spreads[i]);
	}
}
