/*
 * codes.c
 *	  Tests codes and their margins on ordinary and on extreme vectors.
 */
#include "postgres.h"

#include <float.h>

#include "check.h"
#include "vector/codec.h"

#define ROWS 9

typedef enum Shape
{
	ORDINARY,
	NEIGHBORS,
	OFFSET,
	ONE_HUGE,
	SPARSE,
	NEAR_DUPLICATES,
	CONSTANT,
	MIXED_NORMS,
	MIXED_ELEMENTS,
	SHAPES
} Shape;

/* Rows with their codes; the vector after the last is the centre. */
typedef struct Sample
{
	HnswfMetric metric;
	int dims;
	HnswfCodec *codec;
	HnswfQuery *query;
	const HnswfCode *codes[ROWS];
	char label[100];
} Sample;

static float vectors[ROWS + 1][HNSWF_MAX_DIMENSIONS];
static float code_space[ROWS * (HNSWF_MAX_DIMENSIONS + 4)];
static const int widths[] = {4, 8, 32};

static int
code_size(int dims, int bits)
{
	return hnswf_code_size((HnswfCodeShape){HNSWF_L2, dims, bits});
}

static double
any_magnitude(void)
{
	return pow(10, uniform() * 85 - 46);
}

static double
element(Shape shape, int row, int i, double oddity)
{
	switch (shape)
	{
		case NEIGHBORS:
			return sin(i) + 0.3 * bell();
		case OFFSET:
			return bell() + oddity;
		case ONE_HUGE:
			return i == 0 ? bell() * oddity : bell();
		case SPARSE:
			return i == row || below(50) == 0;
		case NEAR_DUPLICATES:
			return sin(i + row % 2) + bell() / oddity;
		case CONSTANT:
			return row - 3.1;
		case MIXED_ELEMENTS:
			return bell() * any_magnitude();
		default:
			return bell();
	}
}

static void
make_vectors(int dims, Shape shape, double magnitude)
{
	double oddity = pow(10, uniform() * 9);

	for (int row = 0; row <= ROWS; row++)
	{
		double scale = shape == MIXED_NORMS ? any_magnitude() : magnitude;

		for (int i = 0; i < dims; i++)
			vectors[row][i] =
				fmax(-FLT_MAX,
					 fmin(FLT_MAX, scale * element(shape, row, i, oddity)));
	}
}

/* The centre is the mean of the first few rows, or zero. */
static Sample
encode_sample(HnswfMetric metric, int dims, int bits, int averaged)
{
	Sample sample = {.metric = metric, .dims = dims};
	double *sum = palloc0(dims * sizeof(double));
	uint32 seed = below(1000);

	for (int row = 0; row < averaged; row++)
	{
		hnswf_normalize(metric, dims, vectors[row], vectors[ROWS]);
		for (int i = 0; i < dims; i++)
			sum[i] += vectors[ROWS][i];
	}
	for (int i = 0; i < dims; i++)
		vectors[ROWS][i] = sum[i] / Max(averaged, 1);
	pfree(sum);

	sample.codec = hnswf_codec_create((HnswfCodeShape){metric, dims, bits},
									  seed, vectors[ROWS]);
	sample.query = hnswf_query_create(sample.codec);
	for (int row = 0; row < ROWS; row++)
	{
		HnswfCode *code =
			(HnswfCode *) ((char *) code_space + row * code_size(dims, bits));

		hnswf_encode(sample.codec, vectors[row], code);
		sample.codes[row] = code;
	}
	snprintf(sample.label, sizeof(sample.label),
			 "metric %d, %d dimensions, %d bits", metric, dims, bits);
	return sample;
}

/* Makes some rows centres too, and gives each row any of the centres. */
static void
add_centres(Sample *sample, int count)
{
	for (int i = 0; i < count; i++)
	{
		hnswf_normalize(sample->metric, sample->dims, vectors[below(ROWS)],
						vectors[ROWS]);
		hnswf_codec_add_centre(sample->codec, vectors[ROWS]);
	}
	for (int row = 0; row < ROWS; row++)
	{
		HnswfCode *code = (HnswfCode *) sample->codes[row];
		int centre = below(1 + count);

		hnswf_encode_at(sample->codec, centre, vectors[row], code);
		CHECK(hnswf_code_centre(code) == centre, "%s", sample->label);
	}
}

/* What an operator returns, summing in order or as our kernels do. */
static double
operator_value(const Sample *sample, const float *a, const float *b,
			   bool in_order)
{
	HnswfCosineSums sums = {0};
	float squared = 0;
	float l1 = 0;
	double cosine;

	if (in_order)
		for (int i = 0; i < sample->dims; i++)
		{
			squared += (a[i] - b[i]) * (a[i] - b[i]);
			l1 += fabsf(a[i] - b[i]);
			sums.ab += a[i] * b[i];
			sums.aa += a[i] * a[i];
			sums.bb += b[i] * b[i];
		}
	else
	{
		squared = hnswf_kernels->squared_distance(a, b, sample->dims);
		l1 = hnswf_kernels->l1_distance(a, b, sample->dims);
		sums = hnswf_kernels->cosine_sums(a, b, sample->dims);
	}
	if (sample->metric == HNSWF_L1)
		return l1;
	if (sample->metric != HNSWF_COSINE)
		return sample->metric == HNSWF_L2 ? sqrt(squared) : -sums.ab;
	cosine = sums.ab / sqrt((double) sums.aa * sums.bb);
	return cosine > 1 ? 0 : cosine < -1 ? 2 : 1 - cosine;
}

static double
bound(const Sample *sample, int row, HnswfMargin kind)
{
	float estimate = hnswf_estimate(sample->query, sample->codes[row]);
	float margin =
		hnswf_margin(sample->query, sample->codes[row], estimate, kind);

	return hnswf_operator_bound(sample->query, estimate - margin);
}

static void
check_bounds(const Sample *sample, const float *vector)
{
	float each[ROWS];
	float run[ROWS];

	hnswf_estimate_each(sample->query, sample->codes, ROWS, each);
	hnswf_estimate_run(sample->query, sample->codes[0],
					   hnswf_codec_code_size(sample->codec), ROWS, run);
	for (int row = 0; row < ROWS; row++)
	{
		double certain = bound(sample, row, HNSWF_MARGIN_CERTAIN);

		CHECK(each[row] == run[row] &&
				  each[row] ==
					  hnswf_estimate(sample->query, sample->codes[row]),
			  "%s", sample->label);
		CHECK(certain <= bound(sample, row, HNSWF_MARGIN_LIKELY), "%s",
			  sample->label);
		for (int in_order = 0; in_order <= 1; in_order++)
		{
			double value =
				operator_value(sample, vector, vectors[row], in_order);

			/* NaN sorts last, so that any bound holds. */
			CHECK(isnan(value) || certain <= value, "%s: %.9g > %.9g",
				  sample->label, certain, value);
		}
	}
}

static void
test_certain_margins(int trials, int later_centres)
{
	for (int trial = 0; trial < trials; trial++)
	{
		int most = trial % 500 == 0 ? HNSWF_MAX_DIMENSIONS
				   : trial % 8 == 0 ? 300
									: 20;
		int dims = 1 + below(most);
		Sample sample;

		make_vectors(dims, below(SHAPES), below(2) ? 1 : any_magnitude());
		sample = encode_sample(below(4), dims, widths[below(3)], below(5));
		if (later_centres > 0)
			add_centres(&sample, 1 + below(later_centres));
		for (int row = 0; row < ROWS; row += 2)
		{
			hnswf_query_set_vector(sample.query, vectors[row]);
			check_bounds(&sample, vectors[row]);
			hnswf_query_set_code(sample.query, sample.codes[row]);
			check_bounds(&sample, vectors[row]);
		}
	}
	printf("ok - certain margins hold, with up to %d centres\n",
		   1 + later_centres);
}

/* A likely margin must seldom fail, and yet not be so wide that none does. */
static void
test_likely_margins(HnswfMetric metric, int dims, int bits)
{
	/* Where the noise is greatest in relation to the margin. */
	Shape hardest = metric == HNSWF_INNER_PRODUCT ? ORDINARY : NEIGHBORS;
	int failures = 0;
	int pairs = 0;
	Sample sample;

	while (pairs < 2000)
	{
		make_vectors(dims, hardest, 1);
		sample = encode_sample(metric, dims, bits, 0);
		for (int q = 0; q < ROWS; q++)
		{
			hnswf_query_set_vector(sample.query, vectors[q]);
			for (int row = 0; row < q; row++, pairs++)
				failures +=
					bound(&sample, row, HNSWF_MARGIN_LIKELY) >
					operator_value(&sample, vectors[q], vectors[row], false);
		}
	}

	/* Coarse L1 codes have many elements within their error, and so a wide one.
	 */
	CHECK((failures > 0 || (metric == HNSWF_L1 && bits == 4)) &&
			  failures < pairs * 0.04,
		  "%s: %d of %d", sample.label, failures, pairs);
	printf("ok - likely margins fail for %.1f%%: %s\n",
		   100.0 * failures / pairs, sample.label);
}

/* Where both vectors have a zero, a code's error can only add to the estimate.
 */
static void
test_l1_with_zeros(void)
{
	int failures = 0;
	int pairs = 0;

	while (pairs < 2000)
	{
		Sample sample;

		make_vectors(500, SPARSE, 1);
		sample = encode_sample(HNSWF_L1, 500, 8, ROWS);
		hnswf_query_set_vector(sample.query, vectors[0]);
		for (int row = 1; row < ROWS; row++, pairs++)
			failures +=
				bound(&sample, row, HNSWF_MARGIN_LIKELY) >
				operator_value(&sample, vectors[0], vectors[row], false);
	}
	CHECK(failures < pairs * 0.04, "%d of %d", failures, pairs);
	printf("ok - likely L1 margins hold among zeros\n");
}

/* Any vector, even a spike, must quantize about as well as a Gaussian: 0.108.
 */
static void
test_errors(int dims)
{
	int trials = 1 + 4000 / dims;

	for (Shape shape = ORDINARY; shape <= CONSTANT; shape++)
		for (int bits = 4; bits <= 8; bits += 4)
		{
			Sample sample;
			double mean = 0;

			for (int trial = 0; trial < trials; trial++)
			{
				make_vectors(dims, shape, 1);
				sample = encode_sample(HNSWF_COSINE, dims, bits, 0);
				CHECK(fabs(sample.codes[1]->norm2 - 1) < 1e-5, "%s",
					  sample.label);
				mean += hnswf_code_error(sample.codes[1]) / trials;
			}
			CHECK(mean < (bits == 4 ? 0.115 : 0.012), "%s, shape %d: %g",
				  sample.label, shape, mean);
		}
}

static void
test_equal_vectors(int bits)
{
	Sample sample;
	int size = code_size(37, bits);

	make_vectors(37, ORDINARY, 1);
	memset(code_space, 0xA5, 2 * size - 7);
	vectors[0][5] = 0.0f;
	memcpy(vectors[1], vectors[0], sizeof(vectors[0]));
	memcpy(vectors[2], vectors[0], sizeof(vectors[0]));
	vectors[1][5] = -0.0f;
	vectors[2][5] = 1e-20f;
	sample = encode_sample(HNSWF_L2, 37, bits, 0);
	CHECK(memcmp(sample.codes[0], sample.codes[1], size) == 0 &&
			  sample.codes[0]->fingerprint != sample.codes[2]->fingerprint,
		  "%s", sample.label);
}

static void
test_mean(HnswfMetric metric, int bits)
{
	HnswfCode *mean = palloc(code_size(100, bits));
	Sample sample;
	float spread;
	double measured = 0;

	make_vectors(100, ORDINARY, 1);
	sample = encode_sample(metric, 100, bits, 1);
	spread = hnswf_code_mean(sample.codec, sample.codes, ROWS, mean);
	hnswf_query_set_code_euclidean(sample.query, mean);
	for (int row = 0; row < ROWS; row++)
		measured += hnswf_estimate(sample.query, sample.codes[row]) / ROWS;
	CHECK(fabs(measured / spread - 1) < 0.03, "%s: %g, %g", sample.label,
		  measured, spread);
}

static void
test_decoding(int dims, int bits)
{
	double allowed = bits == 4 ? 0.05 : 0.001;
	float *decoded = vectors[ROWS];
	double error = 0;
	double norm = 0;
	Sample sample;

	make_vectors(dims, ORDINARY, 1);
	sample = encode_sample(HNSWF_L2, dims, bits, ROWS);
	hnswf_decode(sample.codec, sample.codes[0], decoded);
	for (int i = 0; i < dims; i++)
	{
		error += pow(decoded[i] - vectors[0][i], 2);
		norm += pow(vectors[0][i], 2);
	}
	CHECK(error < allowed * norm, "%s: %g of %g", sample.label, error, norm);
}

/* Whichever centres two codes have, they are about as far apart as their rows.
 */
static void
test_across_centres(HnswfMetric metric, int bits)
{
	Sample sample;

	make_vectors(200, ORDINARY, 1);
	sample = encode_sample(metric, 200, bits, 3);
	add_centres(&sample, 3);
	for (int q = 0; q < ROWS; q++)
	{
		double scale = metric == HNSWF_COSINE ? 1 : 200;
		float of_vector[ROWS];
		float of_code[ROWS];

		hnswf_query_set_vector(sample.query, vectors[q]);
		hnswf_estimate_each(sample.query, sample.codes, ROWS, of_vector);
		hnswf_query_set_code(sample.query, sample.codes[q]);
		hnswf_estimate_each(sample.query, sample.codes, ROWS, of_code);
		for (int row = 0; row < ROWS; row++)
			CHECK(fabs(of_code[row] - of_vector[row]) <
					  scale * (bits == 4 ? 0.12 : 0.01),
				  "%s: %g, %g", sample.label, of_code[row], of_vector[row]);
	}
}

static void
test_garbage(HnswfMetric metric, int bits, int later_centres)
{
	Sample sample;

	make_vectors(20, ORDINARY, 1);
	sample = encode_sample(metric, 20, bits, 3);
	add_centres(&sample, later_centres);
	hnswf_query_set_vector(sample.query, vectors[0]);
	for (int trial = 0; trial < 5000; trial++)
	{
		float estimate;

		for (int i = 0; i < code_size(20, bits); i++)
			((uint8 *) code_space)[i] = below(4) == 0 ? 0xFF : below(256);
		estimate = hnswf_estimate(sample.query, sample.codes[0]);
		CHECK(!isnan(estimate) && hnswf_margin(sample.query, sample.codes[0],
											   estimate, trial % 2) >= 0,
			  "%s", sample.label);
	}
}

/* An argument sets the number of random trials. */
int
main(int argc, char **argv)
{
	static const int awkward[] = {64,  65,	 100,  127,	 128,
								  300, 1023, 1536, 16000};

	hnswf_choose_kernels();
	CHECK(code_size(128, 8) == 144 && code_size(16000, 4) == 8016, "sizes");
	for (size_t i = 0; i < lengthof(awkward); i++)
		test_errors(awkward[i]);
	for (size_t w = 0; w < lengthof(widths); w++)
	{
		test_equal_vectors(widths[w]);
		for (size_t i = 0; i < lengthof(awkward); i++)
			test_decoding(awkward[i], widths[w]);
		for (HnswfMetric metric = 0; metric <= HNSWF_INNER_PRODUCT; metric++)
		{
			test_mean(metric, widths[w]);
			test_across_centres(metric, widths[w]);
			test_garbage(metric, widths[w], 0);
			test_garbage(metric, widths[w], 5);
		}
	}
	printf("ok - errors, equal vectors, decoding, means and garbage\n");

	test_certain_margins(argc > 1 ? atoi(argv[1]) : 10000, 0);
	test_certain_margins(argc > 1 ? atoi(argv[1]) : 10000,
						 HNSWF_MAX_CENTRES - 1);
	for (HnswfMetric metric = 0; metric <= HNSWF_L1; metric++)
	{
		test_likely_margins(metric, 16, 8);
		test_likely_margins(metric, 128, 8);
		test_likely_margins(metric, 768, 4);
	}
	test_l1_with_zeros();
	for (size_t w = 0; w < lengthof(widths); w++)
	{
		test_mean(HNSWF_L1, widths[w]);
		test_across_centres(HNSWF_L1, widths[w]);
		test_garbage(HNSWF_L1, widths[w], 0);
		test_garbage(HNSWF_L1, widths[w], 5);
	}
	printf("ok - means, centres and garbage under L1\n");
	return 0;
}
