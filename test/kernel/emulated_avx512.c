/*
 * emulated_avx512.c
 *	  The AVX-512 kernels on SIMDe's emulation of the instructions.
 */
#include "postgres.h"

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe 0.7 lacks the masked load. */
static __m512i
load_masked(uint64 mask, const void *source)
{
	__m512i result = {0};

	for (int i = 0; i < 64; i++)
		if (mask >> i & 1)
			((uint8 *) &result)[i] = ((const uint8 *) source)[i];
	return result;
}

#undef _mm512_maskz_loadu_epi8
#define _mm512_maskz_loadu_epi8 load_masked

#define TARGET
#include "vector/kernel_avx512.c"
