/*
 * kernels.c
 *	  Compares this machine's kernels with the portable ones, and those with
 *	  the definitions.
 */
#include "postgres.h"

#include <float.h>
#include <sys/mman.h>

#include "check.h"
#include "vector/kernel.h"

/* One batch of four, and every length of remainder. */
#define CODES 7

/* A multiple of any page size, and more than any code. */
#define ROOM 65536

typedef enum Filling
{
	RANDOM,
	GREATEST,
	OPPOSITE,
	GARBAGE
} Filling;

static char *fences[CODES];
static int8 query[2 * HNSWF_MAX_DIMENSIONS + HNSWF_QUERY_PADDING];

/* The end of some memory; to read beyond it is a fault. */
static char *
make_fence(void)
{
	char *start = mmap(NULL, 2 * ROOM, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(start != MAP_FAILED && mprotect(start + ROOM, ROOM, PROT_NONE) == 0,
		  "no memory");
	return start + ROOM;
}

static const HnswfCode *
make_code(int number, int bits, int bytes, Filling filling)
{
	uint8 *start = (uint8 *) fences[number] - bytes - HNSWF_BLOCK;
	HnswfCode *code = (HnswfCode *) start;

	/* Every eighth byte or so is 0xFF, to make some floats NaN. */
	for (int i = 0; i < HNSWF_BLOCK + bytes; i++)
		start[i] = below(8) == 0 ? 0xFF : below(256);
	if (filling == GARBAGE)
		return code;

	code->scale = bits == 32 ? 1 : uniform();
	code->norm2 = uniform();
	for (int i = 0; i < bytes; i++)
		if (bits == 32)
			((float *) code->data)[i / 4] = bell();
		else if (filling != RANDOM)
			code->data[i] = bits == 8 ? 127 : 0xFF;
		else if (bits == 8)
			code->data[i] = below(255) - 127;
	return code;
}

static HnswfKernelQuery
make_probe(int bits, int bytes, Filling filling)
{
	static float floats[HNSWF_MAX_DIMENSIONS];
	HnswfKernelQuery prepared = {
		.elements = bits == 32 ? (void *) floats : query,
		.bytes = bytes,
		.term_offset = offsetof(HnswfCode, norm2),
		.base = uniform(),
		.weight = bell(),
		.factor = bell(),
	};

	memset(query, 0, sizeof(query));
	for (int i = 0; i < bytes * 8 / bits; i++)
	{
		floats[i] = bell();
		query[i] = filling == GREATEST	 ? 127
				   : filling == OPPOSITE ? -127
										 : below(255) - 127;
		prepared.element_sum += query[i];
	}
	return prepared;
}

/* The sum of the products, and in *size that of their magnitudes. */
static double
defined_product(const HnswfKernelQuery *prepared, const HnswfCode *code,
				int bits, double *size)
{
	double sum = 0;

	*size = 0;
	for (int i = 0; i < prepared->bytes * 8 / bits; i++)
	{
		double product;

		if (bits == 32)
			product = (double) ((float *) prepared->elements)[i] *
					  ((const float *) code->data)[i];
		else if (bits == 8)
			product = query[i] * (int8) code->data[i];
		else if (i < prepared->bytes)
			product = query[i] * (2 * (code->data[i] & 15) - 15);
		else
			product =
				query[i] * (2 * (code->data[i - prepared->bytes] >> 4) - 15);
		sum += product;
		*size += fabs(product);
	}
	if (bits != 32)
		*size = fabs(sum) / 8; /* integers are summed exactly */
	return sum;
}

static HnswfScorer
scorer(const HnswfKernels *kernels, int bits)
{
	return bits == 4   ? kernels->score4
		   : bits == 8 ? kernels->score8
					   : kernels->score32;
}

static void
check_value(const HnswfKernelQuery *prepared, const HnswfCode *code, int bits,
			float actual)
{
	double size;
	double defined = prepared->base + (double) prepared->weight * code->norm2 +
					 (double) prepared->factor * code->scale *
						 defined_product(prepared, code, bits, &size);
	double tolerance = 2e-6 * (1 + fabs(prepared->factor * code->scale) * size);
	float portable;

	scorer(&hnswf_portable_kernels, bits)(prepared, &code, 1, &portable);
	CHECK(fabs(actual - defined) <= tolerance &&
			  fabs(actual - portable) <= tolerance,
		  "%d bits, %d bytes: %.9g, portable %.9g, defined %.9g", bits,
		  prepared->bytes, actual, portable, defined);
}

static void
check_scores(const HnswfKernels *kernels, int bits, int bytes, Filling filling)
{
	HnswfKernelQuery prepared = make_probe(bits, bytes, filling);
	const HnswfCode *codes[CODES];
	float alone[CODES];

	for (int c = 0; c < CODES; c++)
	{
		codes[c] = make_code(c, bits, bytes, filling);
		scorer(kernels, bits)(&prepared, &codes[c], 1, &alone[c]);
		CHECK(!isnan(alone[c]), "%d bits, %d bytes", bits, bytes);
		if (filling != GARBAGE)
			check_value(&prepared, codes[c], bits, alone[c]);
	}
	for (int first = 0; first <= CODES; first++)
	{
		float batch[CODES + 1];
		int n = CODES - first;

		batch[n] = 42;
		scorer(kernels, bits)(&prepared, codes + first, n, batch);
		CHECK(memcmp(batch, alone + first, n * sizeof(float)) == 0 &&
				  batch[n] == 42,
			  "%d bits, %d bytes, batch of %d", bits, bytes, n);
	}
}

/* The sums of small integers are exact in any order. */
static void
check_floats(const HnswfKernels *kernels, int n)
{
	float *a = (float *) fences[0] - n;
	float *b = (float *) fences[1] - n;
	float ab = 0;
	float aa = 0;
	float bb = 0;
	HnswfCosineSums sums;

	for (int i = 0; i < n; i++)
	{
		a[i] = below(21) - 10;
		b[i] = below(21) - 10;
		ab += a[i] * b[i];
		aa += a[i] * a[i];
		bb += b[i] * b[i];
	}
	sums = kernels->cosine_sums(a, b, n);
	CHECK(sums.ab == ab && sums.aa == aa && sums.bb == bb, "%d floats", n);
	CHECK(kernels->dot(a, b, n) == ab, "%d floats", n);
	CHECK(kernels->squared_distance(a, b, n) == aa + bb - 2 * ab, "%d floats",
		  n);

	/* The operators rely on this to notice bad elements. */
	a[below(n)] = INFINITY;
	CHECK(!isfinite(kernels->dot(a, b, n)) &&
			  !isfinite(kernels->squared_distance(a, b, n)) &&
			  !isfinite(kernels->cosine_sums(a, b, n).ab),
		  "%d floats", n);
}

static void
check_kernels(const HnswfKernels *kernels)
{
	static const int widths[] = {4, 8, 32};

	for (size_t w = 0; w < lengthof(widths); w++)
		for (Filling filling = RANDOM; filling <= GARBAGE; filling++)
		{
			int bits = widths[w];

			for (int bytes = HNSWF_BLOCK; bytes <= 336; bytes += HNSWF_BLOCK)
				check_scores(kernels, bits, bytes, filling);
			check_scores(kernels, bits, HNSWF_MAX_DIMENSIONS * bits / 8,
						 filling);
		}
	for (int n = 1; n <= 130; n++)
		check_floats(kernels, n);
	check_floats(kernels, HNSWF_MAX_DIMENSIONS - 1);
	printf("ok - %s kernels\n", kernels->name);
}

int
main(void)
{
	for (int c = 0; c < CODES; c++)
		fences[c] = make_fence();
	hnswf_choose_kernels();

#ifdef EMULATE_AVX512
	check_kernels(&hnswf_avx512_kernels);
#else
	check_kernels(&hnswf_portable_kernels);
	if (hnswf_kernels != &hnswf_portable_kernels)
		check_kernels(hnswf_kernels);
#ifdef HNSWF_X86_KERNELS
	if (hnswf_kernels == &hnswf_avx512_kernels)
		check_kernels(&hnswf_avx2_kernels);
#endif
#endif
	return 0;
}
