/*
 * keycheck.c
 *	  The integer tests that scans run over whole planes.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

#include "base/cpu.h"
#include "filter/keycheck.h"

#if defined(__x86_64__) && defined(__GNUC__)
#define USE_AVX2_CHECKS
#include <immintrin.h>
#endif

/* Gathers one flag from each of 64 bytes. */
static inline uint64
pack_bytes(const uint8 *bytes, int flag)
{
	uint64 result = 0;

	for (int i = 0; i < 64; i += 8)
	{
		uint64 eight;

		memcpy(&eight, bytes + i, sizeof(eight));
#ifdef WORDS_BIGENDIAN
		eight = pg_bswap64(eight);
#endif
		eight = (eight / flag) & UINT64CONST(0x0101010101010101);
		result |= (eight * UINT64CONST(0x0102040810204080)) >> 56 << i;
	}
	return result;
}

/* In a form that compilers turn into the baseline's vector instructions. */
#define PORTABLE_KERNEL(name, type)                                            \
	static uint64 name(const HnswfKeyCheck *check, const void *keys)           \
	{                                                                          \
		type bits = check->bits;                                               \
		type low = check->low;                                                 \
		type span = check->span;                                               \
		uint8 passed[64];                                                      \
                                                                               \
		for (int i = 0; i < 64; i++)                                           \
			passed[i] =                                                        \
				(type) ((((const type *) keys)[i] & bits) - low) <= span;      \
		return pack_bytes(passed, 1);                                          \
	}

PORTABLE_KERNEL(check8, uint8)
PORTABLE_KERNEL(check16, uint16)
PORTABLE_KERNEL(check32, uint32)
PORTABLE_KERNEL(check64, uint64)

#ifdef USE_AVX2_CHECKS

/*
 * AVX2 compares only signed integers, so both sides have their top bit flipped.
 * The comparisons mark the keys that fail.
 */

__attribute__((target("avx2"))) static uint64
check8_avx2(const HnswfKeyCheck *check, const void *keys)
{
	const __m256i *vectors = keys;
	__m256i bits = _mm256_set1_epi8((int8) check->bits);
	__m256i low = _mm256_set1_epi8((int8) (check->low ^ 0x80));
	__m256i span = _mm256_set1_epi8((int8) (check->span ^ 0x80));
	uint64 failed = 0;

	for (int half = 0; half < 2; half++)
	{
		__m256i v = _mm256_and_si256(_mm256_loadu_si256(vectors + half), bits);

		v = _mm256_cmpgt_epi8(_mm256_sub_epi8(v, low), span);
		failed |= (uint64) (uint32) _mm256_movemask_epi8(v) << (32 * half);
	}
	return ~failed;
}

__attribute__((target("avx2"))) static uint64
check32_avx2(const HnswfKeyCheck *check, const void *keys)
{
	const __m256i *vectors = keys;
	__m256i bits = _mm256_set1_epi32((int32) check->bits);
	__m256i low = _mm256_set1_epi32((int32) check->low ^ PG_INT32_MIN);
	__m256i span = _mm256_set1_epi32((int32) check->span ^ PG_INT32_MIN);
	__m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
	uint64 failed = 0;

#pragma GCC unroll 2
	for (int half = 0; half < 2; half++)
	{
		__m256i v[4];

#pragma GCC unroll 4
		for (int i = 0; i < 4; i++)
		{
			v[i] = _mm256_and_si256(_mm256_loadu_si256(vectors++), bits);
			v[i] = _mm256_cmpgt_epi32(_mm256_sub_epi32(v[i], low), span);
		}

		/* Packing works within each 128 bits, which shuffles the keys. */
		v[0] = _mm256_packs_epi16(_mm256_packs_epi32(v[0], v[1]),
								  _mm256_packs_epi32(v[2], v[3]));
		v[0] = _mm256_permutevar8x32_epi32(v[0], order);
		failed |= (uint64) (uint32) _mm256_movemask_epi8(v[0]) << (32 * half);
	}
	return ~failed;
}

__attribute__((target("avx2"))) static uint64
check64_avx2(const HnswfKeyCheck *check, const void *keys)
{
	const __m256i *vectors = keys;
	__m256i bits = _mm256_set1_epi64x((int64) check->bits);
	__m256i low = _mm256_set1_epi64x((int64) check->low ^ PG_INT64_MIN);
	__m256i span = _mm256_set1_epi64x((int64) check->span ^ PG_INT64_MIN);
	uint64 failed = 0;

#pragma GCC unroll 16
	for (int i = 0; i < 16; i++)
	{
		__m256i v = _mm256_and_si256(_mm256_loadu_si256(vectors + i), bits);

		v = _mm256_cmpgt_epi64(_mm256_sub_epi64(v, low), span);
		failed |= (uint64) _mm256_movemask_pd(_mm256_castsi256_pd(v))
				  << (4 * i);
	}
	return ~failed;
}

#endif

HnswfKeyKernel
hnswf_key_kernel(int width)
{
	static const HnswfKeyKernel portable[] = {check8, check16, check32,
											  check64};

#ifdef USE_AVX2_CHECKS
	static const HnswfKeyKernel avx2[] = {check8_avx2, check16, check32_avx2,
										  check64_avx2};

	if (hnswf_cpu_level() >= HNSWF_CPU_AVX2)
		return avx2[pg_rightmost_one_pos32(width)];
#endif
	return portable[pg_rightmost_one_pos32(width)];
}

static pg_attribute_always_inline void
look_up_parts(const HnswfKeyLookup *lookup, const void *keys, int width,
			  uint8 *pg_restrict flags)
{
#pragma GCC unroll 8
	for (int i = 0; i < 64; i++)
		flags[i] = *hnswf_lookup_part(lookup, hnswf_plane_key(keys, width, i));
}

uint64
hnswf_lookup_keys(const HnswfKeyLookup *lookup, const void *keys, int width,
				  uint64 wanted)
{
	uint8 flags[64];
	uint64 found;

	/* A constant width takes the switch out of the loop. */
	if (width == 4)
		look_up_parts(lookup, keys, 4, flags);
	else if (width == 8)
		look_up_parts(lookup, keys, 8, flags);
	else
		look_up_parts(lookup, keys, width, flags);

	found = wanted & pack_bytes(flags, HNSWF_PART_ALL);
	for (wanted &= pack_bytes(flags, HNSWF_PART_SOME); wanted != 0;
		 wanted &= wanted - 1)
	{
		int i = pg_rightmost_one_pos64(wanted);

		found |= (uint64) hnswf_lookup_contains(lookup,
												hnswf_plane_key(keys, width, i))
				 << i;
	}
	return found;
}
