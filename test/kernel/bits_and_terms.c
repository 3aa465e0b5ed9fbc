/*
 * bits_and_terms.c
 *	  Tests the codes of bit strings and of sparse vectors.
 */
#include "postgres.h"

#include <float.h>

#include "check.h"
#include "vector/sparsecode.h"

#define ROWS 6

/* Element i of a row has the index i * SPACING in its sparse vector. */
#define SPACING 62497

static float rows[ROWS][HNSWF_MAX_BIT_DIMENSIONS];
static HnswfSparse sparse[ROWS];

static double
any_magnitude(void)
{
	return pow(10, uniform() * 84 - 46);
}

static HnswfCode *
encode(const HnswfCodec *codec, const void *vector)
{
	HnswfCode *code = palloc(hnswf_codec_code_size(codec));

	hnswf_encode(codec, vector, code);
	return code;
}

static double
lower_bound(const HnswfQuery *query, const HnswfCode *code)
{
	float estimate = hnswf_estimate(query, code);
	float bound =
		estimate - hnswf_margin(query, code, estimate, HNSWF_MARGIN_CERTAIN);

	return bound > -INFINITY ? hnswf_operator_bound(query, bound) : -INFINITY;
}

/* As pgvector computes it, with sums of floats. */
static double
operator_value(HnswfMetric metric, const float *a, const float *b, int n)
{
	float ab = 0, aa = 0, bb = 0, squared = 0, l1 = 0;

	for (int i = 0; i < n; i++)
	{
		ab += a[i] * b[i];
		aa += a[i] * a[i];
		bb += b[i] * b[i];
		squared += (a[i] - b[i]) * (a[i] - b[i]);
		l1 += fabsf(a[i] - b[i]);
	}
	if (metric == HNSWF_JACCARD)
		return ab == 0 ? 1 : 1 - ab / (double) (aa + bb - ab);
	if (metric == HNSWF_SPARSE_COSINE)
	{
		double cosine = ab / sqrt((double) aa * bb);

		return cosine > 1 ? 0 : cosine < -1 ? 2 : 1 - cosine;
	}
	if (metric == HNSWF_SPARSE_INNER_PRODUCT)
		return -ab;
	return metric == HNSWF_SPARSE_L2 ? sqrt(squared) : l1;
}

static void
test_bits(HnswfMetric metric, int dims)
{
	HnswfCodec *codec =
		hnswf_codec_create((HnswfCodeShape){metric, dims, 1}, 0, rows[0]);
	HnswfQuery *query = hnswf_query_create(codec);

	/* From none set to all. */
	for (int row = 0; row < ROWS; row++)
		for (int i = 0; i < dims; i++)
			rows[row][i] = below(ROWS - 1) < row;
	for (int pair = 0; pair < ROWS * ROWS; pair++)
	{
		const float *a = rows[pair / ROWS];
		const float *b = rows[pair % ROWS];
		double slack;

		if (below(2))
			hnswf_query_set_vector(query, a);
		else
			hnswf_query_set_code(query, encode(codec, a));
		slack = operator_value(metric, a, b, dims) -
				lower_bound(query, encode(codec, b));
		CHECK(slack >= 0 && slack < 1e-6, "metric %d, %d bits: %g", metric,
			  dims, slack);
	}
}

/* Each row has two bits, and no bit is in most of them. */
static void
test_mean_of_bits(void)
{
	static const int set[ROWS][2] = {{3, 70}, {3, 70}, {4, 5},
									 {6, 7},  {8, 9},  {10, 11}};
	HnswfCodec *codec =
		hnswf_codec_create((HnswfCodeShape){HNSWF_HAMMING, 99, 1}, 0, rows[0]);
	HnswfCode *mean = palloc(hnswf_codec_code_size(codec));
	const HnswfCode *codes[ROWS];
	float spread;

	memset(rows, 0, sizeof(rows));
	for (int row = 0; row < ROWS; row++)
	{
		rows[row][set[row][0]] = rows[row][set[row][1]] = 1;
		codes[row] = encode(codec, rows[row]);
	}
	spread = hnswf_code_mean(codec, codes, ROWS, mean);
	CHECK(memcmp(mean, codes[0], hnswf_codec_code_size(codec)) == 0 &&
			  fabs(spread - 4 * 4.0 / ROWS) < 1e-6,
		  "spread %g", spread);
}

static void
make_sparse(int row, int n)
{
	static HnswfTerm terms[HNSWF_MAX_NONZERO];
	int count = 0;

	for (int i = 0; i < n; i++)
		if (rows[row][i] != 0)
			terms[count++] = (HnswfTerm){i * SPACING, rows[row][i]};
	hnswf_make_sparse(terms, count, &sparse[row]);
}

/* The wild ones have weights of any size, or are nearly the same. */
static void
make_sparse_rows(int n, bool wild)
{
	double density = uniform();
	double magnitude = wild && below(2) ? any_magnitude() : 1;
	int shape = wild ? below(5) : 0;

	for (int row = 0; row < ROWS; row++)
	{
		double scale = shape == 1 ? any_magnitude() : magnitude;

		for (int i = 0; i < n; i++)
		{
			double weight = shape == 2	 ? any_magnitude()
							: shape == 3 ? scale
										 : scale * bell();

			rows[row][i] =
				uniform() < density ? fmax(-FLT_MAX, fmin(FLT_MAX, weight)) : 0;
			if (shape == 4 && row > 0)
				rows[row][i] = rows[0][i] * (1 - 1e-5 * uniform());
		}
		make_sparse(row, n);
	}
}

static HnswfCodec *
sparse_codec(HnswfMetric metric, int terms)
{
	return hnswf_codec_create((HnswfCodeShape){metric,
											   HNSWF_MAX_SPARSE_DIMENSIONS,
											   HNSWF_TERM_BITS, terms},
							  0, rows[0]);
}

/* The bounds always hold, and are close for tame vectors that fit their codes.
 */
static void
test_sparse_bounds(int trials)
{
	for (int trial = 0; trial < trials; trial++)
	{
		HnswfMetric metric = HNSWF_SPARSE_L2 + below(4);
		int n = 1 + below(trial % 100 == 0 ? HNSWF_MAX_NONZERO
						  : trial % 4 == 0 ? 200
										   : 20);
		int room = HNSWF_TERM_GROUP * (1 + below(trial % 8 == 0 ? 30 : 3));
		bool wild = below(4) > 0;
		HnswfCodec *codec = sparse_codec(metric, room);
		HnswfQuery *query = hnswf_query_create(codec);

		make_sparse_rows(n, wild);
		for (int pair = 0; pair < ROWS * ROWS; pair++)
		{
			int q = pair / ROWS, row = pair % ROWS;
			HnswfCode *code = encode(codec, &sparse[row]);
			double value = operator_value(metric, rows[q], rows[row], n);
			double bound;

			hnswf_query_set_vector(query, (float *) &sparse[q]);
			bound = lower_bound(query, code);
			CHECK(isnan(value) ? isinf(bound) : bound <= value,
				  "trial %d, metric %d: %.9g > %.9g", trial, metric, bound,
				  value);
			CHECK(wild || n > room || isnan(value) || q == row ||
					  value - bound < 0.02,
				  "trial %d, metric %d: %.9g is far from %.9g", trial, metric,
				  bound, value);
			pfree(code);
		}
		pfree(codec->space);
	}
}

/* Else a search would have to read all such rows, to be sure of their order. */
static void
test_disjoint_rows_tie(HnswfMetric metric)
{
	HnswfCodec *codec = sparse_codec(metric, 16);
	HnswfQuery *query = hnswf_query_create(codec);

	for (int i = 0; i < 20; i++)
	{
		rows[i % 2][i] = bell();
		rows[1 - i % 2][i] = 0;
	}
	make_sparse(0, 20);
	make_sparse(1, 20);
	hnswf_query_set_vector(query, (float *) &sparse[0]);
	CHECK(lower_bound(query, encode(codec, &sparse[1])) ==
			  (metric == HNSWF_SPARSE_COSINE),
		  "metric %d", metric);
}

static void
test_mean_of_terms(void)
{
	HnswfCodec *codec = sparse_codec(HNSWF_SPARSE_L2, 32);
	HnswfQuery *query = hnswf_query_create(codec);
	HnswfCode *mean = palloc(hnswf_codec_code_size(codec));
	const HnswfCode *codes[ROWS - 1];

	make_sparse_rows(32, false);
	memset(rows[ROWS - 1], 0, sizeof(rows[0]));
	for (int row = 0; row < ROWS - 1; row++)
	{
		codes[row] = encode(codec, &sparse[row]);
		for (int i = 0; i < 32; i++)
			rows[ROWS - 1][i] += rows[row][i] / (ROWS - 1);
	}
	make_sparse(ROWS - 1, 32);
	hnswf_code_mean(codec, codes, ROWS - 1, mean);
	hnswf_query_set_vector(query, (float *) &sparse[ROWS - 1]);
	CHECK(mean->norm2 > 0.1 && fabs(hnswf_estimate(query, mean)) < 1e-3, "%g",
		  hnswf_estimate(query, mean));
}

/* As a row, as a query, and in a mean. */
static void
test_garbage(HnswfCodeShape shape)
{
	HnswfCodec *codec = hnswf_codec_create(shape, 0, rows[0]);
	HnswfQuery *query = hnswf_query_create(codec);
	int size = hnswf_codec_code_size(codec);
	HnswfCode *codes[] = {palloc0(size), palloc0(size), palloc0(size)};

	for (int trial = 0; trial < 2000; trial++)
	{
		float estimate;

		for (int i = 0; i < size; i++)
			((uint8 *) codes[trial % 2])[i] = below(4) == 0 ? 0xFF : below(256);
		hnswf_query_set_code(query, codes[0]);
		estimate = hnswf_estimate(query, codes[1]);
		CHECK(!isnan(estimate) &&
				  hnswf_margin(query, codes[1], estimate, trial % 2) >= 0 &&
				  isfinite(hnswf_code_mean(codec, (const HnswfCode **) codes, 2,
										   codes[2])),
			  "metric %d", shape.metric);
	}
}

/* An argument sets the number of random trials. */
int
main(int argc, char **argv)
{
	hnswf_choose_kernels();
	for (HnswfMetric metric = HNSWF_HAMMING; metric <= HNSWF_JACCARD; metric++)
	{
		for (int dims = 1; dims < 300; dims++)
			test_bits(metric, dims);
		test_bits(metric, HNSWF_MAX_BIT_DIMENSIONS);
		test_garbage((HnswfCodeShape){metric, 100, 1});
	}
	test_mean_of_bits();
	printf("ok - bits\n");

	test_sparse_bounds(argc > 1 ? atoi(argv[1]) : 3000);
	test_disjoint_rows_tie(HNSWF_SPARSE_COSINE);
	test_disjoint_rows_tie(HNSWF_SPARSE_INNER_PRODUCT);
	test_mean_of_terms();
	for (HnswfMetric metric = HNSWF_SPARSE_L2; metric <= HNSWF_SPARSE_L1;
		 metric++)
		for (int terms = 8; terms <= 64; terms *= 8)
			test_garbage(
				(HnswfCodeShape){metric, 1000, HNSWF_TERM_BITS, terms});
	printf("ok - sparse vectors\n");
	return 0;
}
