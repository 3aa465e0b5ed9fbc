/*
 * kernel_avx512.c
 *	  Kernels for x86-64 with AVX-512 BW and VNNI.
 */
#include "postgres.h"

#include "vector/kernel.h"

#ifdef HNSWF_X86_KERNELS

/* A test that emulates the instructions brings its own TARGET and header. */
#ifndef TARGET
#include <immintrin.h>
#define TARGET __attribute__((target("avx2,fma,avx512f,avx512bw,avx512vnni")))
#endif

#include "vector/lanes.h"

#define KERNELS hnswf_avx512_kernels
#define KERNEL_NAME "avx512"
#define LANES 8

#include "vector/kernel_x86.h"

/* Loads 64 bytes, or the fewer that are left followed by zeros. */
HNSWF_INLINE TARGET __m512i
load(const void *source, int left)
{
	if (left >= 64)
		return _mm512_loadu_si512(source);
	return _mm512_maskz_loadu_epi8((UINT64CONST(1) << left) - 1, source);
}

HNSWF_INLINE TARGET HnswfInt4
sum_each_wide(const __m512i *sums, int count)
{
	__m256i halves[4];

#pragma GCC unroll 4
	for (int c = 0; c < count; c++)
		halves[c] = _mm256_add_epi32(_mm512_castsi512_si256(sums[c]),
									 _mm512_extracti64x4_epi64(sums[c], 1));
	return sum_each(halves, count);
}

/*
 * The multiplication wants one operand unsigned, so 128 is added to the code's
 * bytes, and 128 times the query's is collected in "excess".
 */
HNSWF_INLINE TARGET void
step8(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
	  int count, size_t at, int left, __m512i *sums, __m512i *excess)
{
	__m512i query = load((const int8 *) prepared->elements + at, 64);
	__m512i bias = _mm512_set1_epi8(-128);

	*excess = _mm512_dpbusd_epi32(*excess, bias, query);
#pragma GCC unroll 4
	for (int c = 0; c < count; c++)
		sums[c] = _mm512_dpbusd_epi32(
			sums[c], _mm512_xor_si512(load(codes[c]->data + at, left), bias),
			query);
}

HNSWF_INLINE TARGET void
step4(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
	  int count, size_t at, int left, __m512i *low_sums, __m512i *high_sums)
{
	const int8 *query = (const int8 *) prepared->elements + at;
	__m512i low_query = load(query, 64);
	__m512i high_query = load(query + prepared->bytes, 64);
	__m512i mask = _mm512_set1_epi8(15);

#pragma GCC unroll 4
	for (int c = 0; c < count; c++)
	{
		__m512i data = load(codes[c]->data + at, left);

		low_sums[c] = _mm512_dpbusd_epi32(
			low_sums[c], _mm512_and_si512(mask, data), low_query);

		/* Left unshifted, so this sum is 16 times too great. */
		high_sums[c] = _mm512_dpbusd_epi32(
			high_sums[c], _mm512_andnot_si512(mask, data), high_query);
	}
}

HNSWF_INLINE TARGET HnswfInt4
dots8(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
	  int count)
{
	size_t whole = TYPEALIGN_DOWN(64, prepared->bytes);
	__m512i sums[4] = {{0}};
	__m512i excess = {0};

	for (size_t at = 0; at < whole; at += 64)
		step8(prepared, codes, count, at, 64, sums, &excess);
	if (prepared->bytes & 63)
		step8(prepared, codes, count, whole, prepared->bytes & 63, sums,
			  &excess);
#pragma GCC unroll 4
	for (int c = 0; c < count; c++)
		sums[c] = _mm512_sub_epi32(sums[c], excess);
	return sum_each_wide(sums, count);
}

HNSWF_INLINE TARGET HnswfInt4
dots4(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
	  int count)
{
	size_t whole = TYPEALIGN_DOWN(64, prepared->bytes);
	__m512i low[4] = {{0}};
	__m512i high[4] = {{0}};

	for (size_t at = 0; at < whole; at += 64)
		step4(prepared, codes, count, at, 64, low, high);
	if (prepared->bytes & 63)
		step4(prepared, codes, count, whole, prepared->bytes & 63, low, high);
	return sum_each_wide(low, count) + (sum_each_wide(high, count) >> 4);
}

/* Not every CPU with these instructions has one that counts bits. */
HNSWF_INLINE TARGET HnswfInt4
dots1(const HnswfKernelQuery *prepared, const HnswfCode *const *codes,
	  int count)
{
	__m512i table = _mm512_broadcast_i32x4(bit_counts());
	__m512i mask = _mm512_set1_epi8(15);
	__m512i sums[4] = {{0}};

	for (int at = 0; at < prepared->bytes; at += 64)
	{
		__m512i query = load((const uint8 *) prepared->elements + at, 64);

#pragma GCC unroll 4
		for (int c = 0; c < count; c++)
		{
			__m512i both = _mm512_and_si512(
				query, load(codes[c]->data + at, prepared->bytes - at));
			__m512i low = _mm512_and_si512(both, mask);
			__m512i high = _mm512_and_si512(_mm512_srli_epi16(both, 4), mask);
			__m512i counts = _mm512_add_epi8(_mm512_shuffle_epi8(table, low),
											 _mm512_shuffle_epi8(table, high));

			sums[c] = _mm512_add_epi32(
				sums[c], _mm512_sad_epu8(counts, _mm512_setzero_si512()));
		}
	}
	return sum_each_wide(sums, count);
}

#include "vector/kernel_template.h"

#endif
