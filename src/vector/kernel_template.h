/*
 * kernel_template.h
 *	  The part of the kernels that is the same for every instruction set.
 *
 * The including file defines
 *
 *	KERNELS		the name of the HnswfKernels to generate
 *	KERNEL_NAME	its name for people
 *	TARGET		the attribute that enables the instruction set
 *	LANES		floats in a register: 4 or 8
 *
 * and two inline functions, dots8 and dots4, which take a query, codes and
 * their count, and return a lane for each code: the sum of the products of its
 * signed bytes, or unsigned half bytes, with the query's elements.  The count
 * is the constant 1 or 4, so that loops over it unroll.
 */

#include <float.h>

typedef float Floats __attribute__((vector_size(LANES * sizeof(float))));

/* Independent sums, to hide the latency of an addition. */
#define CHAINS 4

typedef enum Summand
{
	PRODUCT,
	SQUARED_DIFFERENCE,
	PRODUCT_AND_SQUARES
} Summand;

typedef enum Scoring
{
	SCORE4,
	SCORE8,
	SCORE32,
	SCORE32_EUCLIDEAN
} Scoring;

/* The arithmetic is the same for floats and for registers of them. */
#define TERM(summand, x, y)                                                    \
	((summand) == SQUARED_DIFFERENCE ? ((x) - (y)) * ((x) - (y)) : (x) * (y))

#define ACCUMULATE(summand, x, y, ab, aa, bb)                                  \
	do                                                                         \
	{                                                                          \
		(ab) += TERM(summand, x, y);                                           \
		if ((summand) == PRODUCT_AND_SQUARES)                                  \
		{                                                                      \
			(aa) += (x) * (x);                                                 \
			(bb) += (y) * (y);                                                 \
		}                                                                      \
	} while (0)

/*
 * A code must get the same estimate alone as among four, but a compiler may
 * fuse a multiplication with an addition in one loop and not in another.  This
 * hides from it that a value is a product.
 */
#if defined(__x86_64__)
#define FLOAT_PLACE "+x"
#elif defined(__aarch64__)
#define FLOAT_PLACE "+w"
#else
#define FLOAT_PLACE "+m"
#endif
#define ROUNDED(product)                                                       \
	({                                                                         \
		__typeof__(product) rounded = (product);                               \
		__asm__("" : FLOAT_PLACE(rounded));                                    \
		rounded;                                                               \
	})

HNSWF_INLINE TARGET Floats
load_floats(const float *source)
{
	Floats lanes;

	memcpy(&lanes, source, sizeof(lanes));
	return lanes;
}

HNSWF_INLINE TARGET HnswfFloat4
fold_to_four(Floats all)
{
	HnswfFloat4 four = {all[0], all[1], all[2], all[3]};

#if LANES == 8
	four += (HnswfFloat4){all[4], all[5], all[6], all[7]};
#endif
	return four;
}

HNSWF_INLINE TARGET float
sum_chains(const Floats *chains)
{
	HnswfFloat4 four =
		fold_to_four((chains[0] + chains[1]) + (chains[2] + chains[3]));

	return (four[0] + four[2]) + (four[1] + four[3]);
}

HNSWF_INLINE TARGET HnswfCosineSums
sum_floats(Summand summand, const float *a, const float *b, int n)
{
	const float *end = a + n;
	Floats ab[CHAINS] = {{0}};
	Floats aa[CHAINS] = {{0}};
	Floats bb[CHAINS] = {{0}};
	HnswfCosineSums sums;

	while (end - a >= CHAINS * LANES)
	{
#pragma GCC unroll 4
		for (int c = 0; c < CHAINS; c++, a += LANES, b += LANES)
			ACCUMULATE(summand, load_floats(a), load_floats(b), ab[c], aa[c],
					   bb[c]);
	}
	for (; end - a >= LANES; a += LANES, b += LANES)
		ACCUMULATE(summand, load_floats(a), load_floats(b), ab[0], aa[0],
				   bb[0]);

	sums = (HnswfCosineSums){sum_chains(ab), sum_chains(aa), sum_chains(bb)};
	for (; a < end; a++, b++)
		ACCUMULATE(summand, *a, *b, sums.ab, sums.aa, sums.bb);
	return sums;
}

static TARGET float
dot(const float *a, const float *b, int n)
{
	return sum_floats(PRODUCT, a, b, n).ab;
}

static TARGET float
squared_distance(const float *a, const float *b, int n)
{
	return sum_floats(SQUARED_DIFFERENCE, a, b, n).ab;
}

static TARGET HnswfCosineSums
cosine_sums(const float *a, const float *b, int n)
{
	return sum_floats(PRODUCT_AND_SQUARES, a, b, n);
}

HNSWF_INLINE TARGET HnswfFloat4
header_floats(const HnswfCode *const *codes, int count, int offset)
{
#define FIELD(c) (*(const float *) ((const char *) codes[c] + offset))
	if (count == 1)
		return hnswf_splat4(FIELD(0));
	return (HnswfFloat4){FIELD(0), FIELD(1), FIELD(2), FIELD(3)};
#undef FIELD
}

/* Turns NaN and infinity into the greatest float. */
HNSWF_INLINE TARGET HnswfFloat4
cap(HnswfFloat4 estimates)
{
	HnswfFloat4 greatest = hnswf_splat4(FLT_MAX);

	return hnswf_select4(estimates < greatest, estimates, greatest);
}

/* The sums of adjacent lanes, of a and then of b. */
HNSWF_INLINE TARGET HnswfFloat4
sum_pairs(HnswfFloat4 a, HnswfFloat4 b)
{
	return (HnswfFloat4){a[0], a[2], b[0], b[2]} +
		   (HnswfFloat4){a[1], a[3], b[1], b[3]};
}

/* As dots8 and dots4, for 32-bit codes. */
HNSWF_INLINE TARGET HnswfFloat4
sums32(Summand summand, const HnswfKernelQuery *prepared,
	   const HnswfCode *const *codes, int count)
{
	const float *query = prepared->elements;
	size_t n = prepared->bytes / sizeof(float);
	size_t whole = TYPEALIGN_DOWN(LANES, n);
	Floats wide[4] = {{0}};
	HnswfFloat4 sums[4];

	for (size_t at = 0; at < whole; at += LANES)
	{
#pragma GCC unroll 4
		for (int c = 0; c < count; c++)
			wide[c] +=
				ROUNDED(TERM(summand, load_floats(query + at),
							 load_floats((const float *) codes[c]->data + at)));
	}
#pragma GCC unroll 4
	for (int c = 0; c < 4; c++)
	{
		sums[c] = fold_to_four(wide[c]);
		if (c < count && whole < n)
			sums[c] += ROUNDED(
				TERM(summand, hnswf_load4(query + whole),
					 hnswf_load4((const float *) codes[c]->data + whole)));
	}
	return sum_pairs(sum_pairs(sums[0], sums[1]), sum_pairs(sums[2], sums[3]));
}

HNSWF_INLINE TARGET HnswfFloat4
products(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
		 int count, Scoring scoring)
{
	if (scoring == SCORE32)
		return sums32(PRODUCT, prepared, codes, count);
	return __builtin_convertvector(scoring == SCORE8
									   ? dots8(prepared, codes, count)
									   : 2 * dots4(prepared, codes, count) -
											 15 * prepared->element_sum,
								   HnswfFloat4);
}

HNSWF_INLINE TARGET HnswfFloat4
estimate(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
		 int count, Scoring scoring)
{
	HnswfFloat4 product;
	HnswfFloat4 term;
	HnswfFloat4 scale;

	if (scoring == SCORE32_EUCLIDEAN)
		return cap(sums32(SQUARED_DIFFERENCE, prepared, codes, count));

	product = products(prepared, codes, count, scoring);
	term = header_floats(codes, count, prepared->term_offset);
	scale = header_floats(codes, count, offsetof(HnswfCode, scale));
	return cap((prepared->base + ROUNDED(prepared->weight * term)) +
			   ROUNDED((prepared->factor * scale) * product));
}

HNSWF_INLINE TARGET void
score(const HnswfKernelQuery *shared, const HnswfCode *const *codes, int n,
	  float *estimates, Scoring scoring)
{
	/* A copy, which no store to "estimates" can change, stays in registers. */
	const HnswfKernelQuery prepared = *shared;

	for (; n >= 4; n -= 4, codes += 4, estimates += 4)
		hnswf_store4(estimates, estimate(&prepared, codes, 4, scoring));
	for (; n > 0; n--, codes++, estimates++)
		*estimates = estimate(&prepared, codes, 1, scoring)[0];
}

static TARGET void
score4(const HnswfKernelQuery *prepared, const HnswfCode *const *codes, int n,
	   float *estimates)
{
	score(prepared, codes, n, estimates, SCORE4);
}

static TARGET void
score8(const HnswfKernelQuery *prepared, const HnswfCode *const *codes, int n,
	   float *estimates)
{
	score(prepared, codes, n, estimates, SCORE8);
}

static TARGET void
score32(const HnswfKernelQuery *prepared, const HnswfCode *const *codes, int n,
		float *estimates)
{
	score(prepared, codes, n, estimates, SCORE32);
}

static TARGET void
score32_euclidean(const HnswfKernelQuery *prepared,
				  const HnswfCode *const *codes, int n, float *estimates)
{
	score(prepared, codes, n, estimates, SCORE32_EUCLIDEAN);
}

const HnswfKernels KERNELS = {
	.name = KERNEL_NAME,
	.score4 = score4,
	.score8 = score8,
	.score32 = score32,
	.score32_euclidean = score32_euclidean,
	.dot = dot,
	.squared_distance = squared_distance,
	.cosine_sums = cosine_sums,
};
