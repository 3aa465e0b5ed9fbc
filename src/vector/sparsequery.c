/*
 * sparsequery.c
 *	  Estimating the distances from one sparse vector or code to many codes.
 *
 * Each metric is a function of the two vectors' sizes and of their "overlap",
 * a sum over the indexes that both have:
 *
 *		squared distance = size + size - 2 overlap, of the products
 *		L1 distance = size + size - 2 overlap, of the lesser magnitudes
 *		negative inner product = -overlap, of the products
 *
 * These are the code units.  Under L1, weights of opposite signs do not count.
 * Only the overlap is estimated, by a kernel if the query is short, and else by
 * looking up each of a code's terms in a hash table.
 */
#include "postgres.h"

#include <math.h>

#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "vector/sparsecode.h"

/* With so many for each term, a lookup seldom has to follow a chain. */
#define BUCKETS_PER_TERM 64
#define MAX_BUCKETS 8192

/* Rounding in a code's header and in the last few operations of an estimate. */
#define ESTIMATE_ROUNDING (16 * HNSWF_ROUNDOFF)

/* A hash table of the query's terms, which are numbered from 1. */
struct HnswfLookup
{
	HnswfTerm *terms; /* the first has no weight */
	uint16 *next;	  /* for each term, another in its bucket, or 0 */
	uint16 *buckets;
	int shift; /* of a hash, to give its bucket */
	int n;
	int allocated; /* terms that the arrays suffice for */
	int room;	   /* for terms in a code */
	HnswfSparseSize size;
};

static int
default_bits(int dimensions)
{
	return HNSWF_TERM_BITS;
}

static void
prepare(HnswfCodec *codec, uint32 seed)
{
	codec->space = palloc(sizeof(HnswfTerm) * 2 * HNSWF_MAX_TERMS);
	codec->query = hnswf_query_create(codec);
}

static inline uint32
bucket_of(const HnswfLookup *lookup, uint32 index)
{
	return index * 0x9E3779B1 >> lookup->shift;
}

/* The query's weight for an index, with no branch on whether it has one. */
static inline float
weight_of(const HnswfLookup *lookup, uint32 index)
{
	uint32 term = lookup->buckets[bucket_of(lookup, index)];

	while (unlikely(lookup->next[term] != 0) &&
		   lookup->terms[term].index != index)
		term = lookup->next[term];
	return lookup->terms[term & -(lookup->terms[term].index == index)].weight;
}

static inline float
lesser_magnitude(float a, float b)
{
	float lesser = Min(fabsf(a), fabsf(b));

	return lesser * (float) ((a < 0) == (b < 0));
}

/* Stands in for a kernel, whose query begins an HnswfQuery. */
static pg_attribute_always_inline void
score(const HnswfKernelQuery *prepared, const HnswfCode *const *codes, int n,
	  float *estimates, bool manhattan)
{
	const HnswfLookup lookup = *((const HnswfQuery *) prepared)->lookup;

	for (int c = 0; c < n; c++)
	{
		const HnswfCode *code = codes[c];
		const uint32 *indexes = hnswf_term_indexes(code);
		const int16 *weights = hnswf_term_weights(code, lookup.room);
		int count = hnswf_term_count(code, lookup.room);
		float overlap = 0;
		float estimate;

		for (int i = 0; i < count; i++)
		{
			float query = weight_of(&lookup, indexes[i]);
			float row = code->scale * (float) weights[i];

			overlap += manhattan ? lesser_magnitude(query, row) : query * row;
		}
		estimate = prepared->base + prepared->weight * code->norm2 +
				   prepared->factor * overlap;

		/* This also replaces NaN. */
		estimates[c] = estimate < FLT_MAX ? estimate : FLT_MAX;
	}
}

static void
score_products(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
			   int n, float *estimates)
{
	score(prepared, codes, n, estimates, false);
}

static void
score_manhattan(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
				int n, float *estimates)
{
	score(prepared, codes, n, estimates, true);
}

static uint32
buckets_for(int terms)
{
	return Min(pg_nextpower2_32(BUCKETS_PER_TERM * Max(terms, 1)), MAX_BUCKETS);
}

/* Leaves the query's table empty, with space for n terms. */
static HnswfLookup *
reset_lookup(HnswfQuery *query, int n)
{
	HnswfLookup *lookup = query->lookup;

	if (lookup == NULL || lookup->allocated < n)
	{
		int terms = (int) pg_nextpower2_32(n + 1);
		MemoryContext caller = MemoryContextSwitchTo(query->context);

		lookup = palloc0(sizeof(HnswfLookup) + sizeof(HnswfTerm) * terms +
						 sizeof(uint16) * (terms + buckets_for(terms)));
		MemoryContextSwitchTo(caller);
		lookup->terms = (HnswfTerm *) (lookup + 1);
		lookup->next = (uint16 *) (lookup->terms + terms);
		lookup->buckets = lookup->next + terms;
		lookup->allocated = terms - 1;
		lookup->room = query->codec->terms;
		if (query->lookup != NULL)
			pfree(query->lookup);
		query->lookup = lookup;
	}
	for (; lookup->n > 0; lookup->n--)
		lookup->buckets[bucket_of(lookup, lookup->terms[lookup->n].index)] = 0;
	lookup->shift = 32 - pg_leftmost_one_pos32(buckets_for(n));
	return lookup;
}

static HnswfScorer
choose_scorer(HnswfMetric metric, int terms)
{
	bool is_short = terms <= hnswf_kernels->most_terms;

	if (metric == HNSWF_SPARSE_L1)
		return is_short ? hnswf_kernels->sparse_manhattan : score_manhattan;
	return is_short ? hnswf_kernels->sparse_products : score_products;
}

static void
set_terms(HnswfQuery *query, const HnswfTerm *terms, int n,
		  HnswfSparseSize size, bool euclidean)
{
	HnswfMetric metric = query->codec->metric;
	HnswfKernelQuery *prepared = &query->own.prepared;
	HnswfLookup *lookup = reset_lookup(query, n);

	for (int i = 0; i < n; i++)
	{
		uint16 *bucket = &lookup->buckets[bucket_of(lookup, terms[i].index)];

		lookup->terms[i + 1] = (HnswfTerm){
			terms[i].index, (float) (size.factor * terms[i].weight)};
		lookup->next[i + 1] = *bucket;
		*bucket = i + 1;
	}
	lookup->n = n;
	lookup->size = size;

	query->euclidean = euclidean || hnswf_metric_is_distance(metric);
	query->score = choose_scorer(metric, n);
	query->own.vector_norm = sqrt(fabs(size.size));
	prepared->elements = lookup->terms + 1;
	prepared->terms = n;
	prepared->base = query->euclidean ? (float) size.size : 0;
	prepared->weight = query->euclidean ? 1 : 0;
	prepared->factor = query->euclidean ? -2 : -1;
}

static void
set_vector(HnswfQuery *query, const float *vector)
{
	const HnswfSparse *sparse = (const HnswfSparse *) vector;
	int n = hnswf_kept_terms(sparse);

	set_terms(query, sparse->terms, n,
			  hnswf_sparse_size(query->codec->metric, sparse->terms, n,
								sparse->dropped),
			  false);
}

static void
set_code(HnswfQuery *query, const HnswfCode *code, bool euclidean)
{
	HnswfTerm *terms = query->codec->space;

	set_terms(query, terms, hnswf_decode_terms(query->codec, code, 1, terms),
			  (HnswfSparseSize){1, code->norm2, hnswf_code_error(code)},
			  euclidean);
}

/*
 * The error in the overlap of the kept terms.  It is 0 if they share no index,
 * so that the many rows that have nothing to do with a query simply tie.
 */
static double
kept_error(const HnswfLookup *lookup, const HnswfCode *code, bool manhattan)
{
	const uint32 *indexes = hnswf_term_indexes(code);
	const int16 *weights = hnswf_term_weights(code, lookup->room);
	int count = hnswf_term_count(code, lookup->room);
	double rounding = 2 * hnswf_sum_rounding(Min(count, lookup->n));
	double error = 0;

	for (int i = 0; i < count; i++)
	{
		double query = fabsf(weight_of(lookup, indexes[i]));

		if (query != 0)
			error += (manhattan ? 1 : query) * fabsf(code->scale) *
						 (0.51 + rounding * abs(weights[i])) +
					 HNSWF_UNDERFLOW_LOSS;
	}
	return error;
}

/* The most that the dropped terms of either vector can add to the overlap. */
static double
dropped_error(const HnswfLookup *lookup, const HnswfCode *code, bool manhattan)
{
	double of_row = hnswf_code_error(code);
	double of_query = lookup->size.dropped;
	double row = fabsf(code->norm2);
	double query = fabs(lookup->size.size);

	if (!(of_row + of_query < FLT_MAX))
		return INFINITY;
	if (manhattan)
		return Min(of_row, query) + Min(of_query, row);

	/* The operator's sum may have any number of products. */
	row = sqrt(row) + HNSWF_LEAST_NORM;
	query = sqrt(query) + HNSWF_LEAST_NORM;
	return of_row * query + of_query * row +
		   hnswf_sum_rounding(HNSWF_MAX_NONZERO) * row * query;
}

/*
 * A dropped term adds nothing or much, so its error is not like noise, and a
 * likely margin is a certain one.
 */
static float
margin(const HnswfQuery *query, const HnswfCode *code, float estimate,
	   HnswfMargin kind)
{
	const HnswfKernelQuery *prepared = &query->own.prepared;
	const HnswfLookup *lookup = query->lookup;
	bool manhattan = query->codec->metric == HNSWF_SPARSE_L1;
	bool cosine = query->codec->metric == HNSWF_SPARSE_COSINE;
	int terms = lookup->n + hnswf_term_count(code, lookup->room);
	double error = kept_error(lookup, code, manhattan);

	if (code->error != 0 || lookup->size.dropped != 0)
	{
		error += dropped_error(lookup, code, manhattan);
		terms = 2 * HNSWF_MAX_NONZERO;
	}
	if (!(fabsf(estimate) < FLT_MAX))
		return INFINITY;

	/* With no overlap, these two distances are the same for every row. */
	if (error == 0 && (cosine || !query->euclidean))
		return 0;
	if (query->euclidean)
		error = 2 * error + HNSWF_UNDERFLOW_LOSS +
				ESTIMATE_ROUNDING * (prepared->base + fabsf(code->norm2)) +
				hnswf_sum_rounding(terms) *
					(cosine ? fabsf(2 - estimate) + 2 * error : estimate);
	return hnswf_finish_margin(error, estimate);
}

static float
likely_error(const HnswfQuery *query, const HnswfCode *code, float estimate)
{
	return margin(query, code, estimate, HNSWF_MARGIN_LIKELY);
}

/* The margins have allowed for the operator's rounding. */
static double
operator_bound(const HnswfQuery *query, float bound)
{
	HnswfMetric metric = query->codec->metric;

	if (metric == HNSWF_SPARSE_INNER_PRODUCT)
		return bound;
	if (!(bound > 0))
		return 0;
	if (metric == HNSWF_SPARSE_L2)
		return sqrt((double) bound);
	return metric == HNSWF_SPARSE_COSINE ? bound / 2.0 : bound;
}

static bool
is_unrelated(const HnswfQuery *query, const HnswfCode *code)
{
	return kept_error(query->lookup, code, false) == 0;
}

static double
vector_norm(const HnswfCodec *codec, const HnswfCode *code)
{
	return sqrtf(fabsf(code->norm2));
}

const HnswfCodeOps hnswf_sparse_ops = {
	.max_dimensions = HNSWF_MAX_SPARSE_DIMENSIONS,
	.has_ties = true,
	.blends_are_usual = true,
	.default_bits = default_bits,
	.prepare = prepare,
	.encode = hnswf_sparse_encode,
	.blend = hnswf_sparse_blend,
	.mean = hnswf_sparse_mean,
	.set_vector = set_vector,
	.set_code = set_code,
	.margin = margin,
	.likely_error = likely_error,
	.operator_bound = operator_bound,
	.is_unrelated = is_unrelated,
	.vector_norm = vector_norm,
};
