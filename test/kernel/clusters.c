/*
 * clusters.c
 *	  Tests that k-means keeps to the capacity and finds compact clusters.
 */
#include "postgres.h"

#include "check.h"
#include "vector/kernel.h"
#include "vector/kmeans.h"

#define DIMS 24
#define ROWS 3000

static HnswfCodec *codec;
static const HnswfCode *codes[ROWS];
static int cluster_of[ROWS];

/* Rows lie on a square of the given side; some are all at one corner. */
static void
make_codes(int bits, double side, int copies)
{
	float vector[DIMS] = {0};

	codec =
		hnswf_codec_create((HnswfCodeShape){HNSWF_L2, DIMS, bits}, 1, vector);
	for (int row = 0; row < ROWS; row++)
	{
		HnswfCode *code = palloc(hnswf_codec_code_size(codec));

		vector[0] = side * (row < copies ? 0.5 : uniform() - 0.5);
		vector[1] = side * (row < copies ? 0.5 : uniform() - 0.5);
		hnswf_encode(codec, vector, code);
		codes[row] = code;
	}
}

/* Returns the mean squared distance of a row from its cluster's mean. */
static double
cluster(int n, int k, int capacity)
{
	static const HnswfCode *members[ROWS];
	static int again[ROWS];
	HnswfCode *mean = palloc(hnswf_codec_code_size(codec));
	double spread = 0;
	int total = 0;

	hnswf_kmeans(codec, codes, n, k, capacity, 7, cluster_of);
	hnswf_kmeans(codec, codes, n, k, capacity, 7, again);
	CHECK(memcmp(cluster_of, again, n * sizeof(int)) == 0, "k = %d", k);
	for (int c = 0; c < k; c++)
	{
		int size = 0;

		for (int row = 0; row < n; row++)
			if (cluster_of[row] == c)
				members[size++] = codes[row];
		CHECK(size <= capacity, "k = %d: %d > %d", k, size, capacity);
		if (size > 0)
			spread +=
				(double) size * hnswf_code_mean(codec, members, size, mean);
		total += size;
	}
	CHECK(total == n, "k = %d: %d of %d rows", k, total, n);
	return spread / n;
}

static void
test_compactness(int k, int capacity)
{
	/* The spread of k equal squares, which is nearly the least possible. */
	double ratio = cluster(ROWS, k, capacity) / (1.0 / (6 * k));

	CHECK(ratio < 1.25, "k = %d, capacity %d: %g", k, capacity, ratio);
	printf(
		"ok - %d clusters of at most %d have %.2f times the spread of squares\n",
		k, capacity, ratio);
}

static void
test_limits(int bits, double side, int copies)
{
	make_codes(bits, side, copies);
	for (int k = 1; k <= 6; k++)
	{
		cluster(k, k, 1);
		cluster(ROWS, k, ROWS / k);
	}
	cluster(ROWS, 30, 100);
	cluster(ROWS, 30, ROWS);
}

int
main(void)
{
	hnswf_choose_kernels();

	make_codes(8, 1, 0);
	test_compactness(25, ROWS);
	test_compactness(25, 133);

	test_limits(4, 1, 0);
	test_limits(8, 1, ROWS / 2);
	test_limits(8, 1, ROWS);
	test_limits(32, 1e17, 0);
	test_limits(32, 1e38, 0);
	printf("ok - full clusters, equal rows and huge rows\n");
	return 0;
}
