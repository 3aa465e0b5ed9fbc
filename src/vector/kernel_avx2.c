/*
 * kernel_avx2.c
 *	  Kernels for x86-64 with AVX2 and FMA.
 */
#include "postgres.h"

#include "vector/kernel.h"

#ifdef HNSWF_X86_KERNELS

#include <immintrin.h>

#include "vector/lanes.h"

#define KERNELS hnswf_avx2_kernels
#define KERNEL_NAME "avx2"
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 8

#include "vector/kernel_x86.h"

/* Loads 32 bytes, or 16 followed by zeros. */
HNSWF_INLINE TARGET __m256i
load(const void *source, int width)
{
	if (width == 32)
		return _mm256_loadu_si256(source);
	return _mm256_set_m128i(_mm_setzero_si128(), _mm_loadu_si128(source));
}

HNSWF_INLINE TARGET __m256i
add_pairs(__m256i sum, __m256i pairs)
{
	return _mm256_add_epi32(sum,
							_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

/*
 * The multiplication wants one operand unsigned, so the query's signs move to
 * the code.  Two products of at most 127 * 127 do not saturate 16 bits.
 */
HNSWF_INLINE TARGET void
step8(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
	  int count, size_t at, int width, __m256i *sums)
{
	__m256i query = load((const int8 *) prepared->elements + at, 32);
	__m256i magnitudes = _mm256_abs_epi8(query);

#pragma GCC unroll 4
	for (int c = 0; c < count; c++)
	{
		__m256i data =
			_mm256_sign_epi8(load(codes[c]->data + at, width), query);

		sums[c] = add_pairs(sums[c], _mm256_maddubs_epi16(magnitudes, data));
	}
}

HNSWF_INLINE TARGET void
step4(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
	  int count, size_t at, int width, __m256i *sums)
{
	const int8 *query = (const int8 *) prepared->elements + at;
	__m256i low_query = load(query, 32);
	__m256i high_query = load(query + prepared->bytes, 32);
	__m256i mask = _mm256_set1_epi8(15);

#pragma GCC unroll 4
	for (int c = 0; c < count; c++)
	{
		__m256i data = load(codes[c]->data + at, width);
		__m256i low = _mm256_and_si256(data, mask);
		__m256i high = _mm256_and_si256(_mm256_srli_epi16(data, 4), mask);

		sums[c] = add_pairs(
			sums[c], _mm256_add_epi16(_mm256_maddubs_epi16(low, low_query),
									  _mm256_maddubs_epi16(high, high_query)));
	}
}

HNSWF_INLINE TARGET void
step1(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
	  int count, size_t at, int width, __m256i *sums)
{
	__m256i query = load((const uint8 *) prepared->elements + at, 32);
	__m256i mask = _mm256_set1_epi8(15);
	__m256i low_query = _mm256_and_si256(query, mask);
	__m256i high_query = _mm256_and_si256(_mm256_srli_epi16(query, 4), mask);
	__m256i table = _mm256_broadcastsi128_si256(bit_counts());

#pragma GCC unroll 4
	for (int c = 0; c < count; c++)
	{
		__m256i data = load(codes[c]->data + at, width);
		__m256i low = _mm256_and_si256(data, low_query);
		__m256i high = _mm256_and_si256(_mm256_srli_epi16(data, 4), high_query);
		__m256i counts = _mm256_add_epi8(_mm256_shuffle_epi8(table, low),
										 _mm256_shuffle_epi8(table, high));

		sums[c] = _mm256_add_epi32(
			sums[c], _mm256_sad_epu8(counts, _mm256_setzero_si256()));
	}
}

HNSWF_INLINE TARGET void
step(const HnswfKernelQuery *prepared, const HnswfCode *const *codes, int count,
	 int bits, size_t at, int width, __m256i *sums)
{
	if (bits == 8)
		step8(prepared, codes, count, at, width, sums);
	else if (bits == 4)
		step4(prepared, codes, count, at, width, sums);
	else
		step1(prepared, codes, count, at, width, sums);
}

HNSWF_INLINE TARGET HnswfInt4
dots(const HnswfKernelQuery *prepared, const HnswfCode *const *codes, int count,
	 int bits)
{
	size_t whole = TYPEALIGN_DOWN(32, prepared->bytes);
	__m256i sums[4] = {{0}};

	for (size_t at = 0; at < whole; at += 32)
		step(prepared, codes, count, bits, at, 32, sums);
	if (prepared->bytes & 16)
		step(prepared, codes, count, bits, whole, 16, sums);
	return sum_each(sums, count);
}

HNSWF_INLINE TARGET HnswfInt4
dots8(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
	  int count)
{
	return dots(prepared, codes, count, 8);
}

HNSWF_INLINE TARGET HnswfInt4
dots4(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
	  int count)
{
	return dots(prepared, codes, count, 4);
}

HNSWF_INLINE TARGET HnswfInt4
dots1(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
	  int count)
{
	return dots(prepared, codes, count, 1);
}

#include "vector/kernel_template.h"

#endif
