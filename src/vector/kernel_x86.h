/*
 * kernel_x86.h
 *	  What the AVX2 and AVX-512 kernels share.  The includer defines TARGET.
 */
#ifndef HNSWF_KERNEL_X86_H
#define HNSWF_KERNEL_X86_H

/* The bits that are set in each number below 16, for a byte shuffle. */
HNSWF_INLINE TARGET __m128i
bit_counts(void)
{
	return _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
}

HNSWF_INLINE TARGET __m256i
widen(const void *bytes)
{
	return _mm256_cvtepi8_epi32(_mm_loadl_epi64(bytes));
}

/* Lane c of the result is the sum of the lanes of sums[c]. */
HNSWF_INLINE TARGET HnswfInt4
sum_each(const __m256i *sums, int count)
{
	__m256i all = sums[0];
	__m128i half;

	if (count == 4)
		all = _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]),
								_mm256_hadd_epi32(sums[2], sums[3]));
	half = _mm_add_epi32(_mm256_castsi256_si128(all),
						 _mm256_extracti128_si256(all, 1));
	if (count == 1)
	{
		half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 0x4E));
		half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 0xB1));
	}
	return (HnswfInt4) half;
}

#endif
