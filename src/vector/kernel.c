/*
 * kernel.c
 *	  Choosing the kernels for the CPU that the server runs on.
 */
#include "postgres.h"

#include "vector/kernel.h"

const HnswfKernels *hnswf_kernels = &hnswf_portable_kernels;

void
hnswf_choose_kernels(void)
{
#if defined(HNSWF_X86_KERNELS)
	/* These also check that the operating system saves the registers. */
	if (__builtin_cpu_supports("avx512bw") &&
		__builtin_cpu_supports("avx512vnni"))
		hnswf_kernels = &hnswf_avx512_kernels;
	else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
		hnswf_kernels = &hnswf_avx2_kernels;
#elif defined(HNSWF_NEON_KERNELS)
	hnswf_kernels = &hnswf_neon_kernels;
#endif
}
