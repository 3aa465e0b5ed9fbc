/*
 * kernel.c
 *	  Choosing the kernels for the CPU that the server runs on.
 */
#include "postgres.h"

#include "base/cpu.h"
#include "vector/kernel.h"

const HnswfKernels *hnswf_kernels = &hnswf_portable_kernels;

void
hnswf_choose_kernels(void)
{
#if defined(HNSWF_X86_KERNELS)
	if (hnswf_cpu_level() == HNSWF_CPU_AVX512)
		hnswf_kernels = &hnswf_avx512_kernels;
	else if (hnswf_cpu_level() == HNSWF_CPU_AVX2)
		hnswf_kernels = &hnswf_avx2_kernels;
#elif defined(HNSWF_NEON_KERNELS)
	hnswf_kernels = &hnswf_neon_kernels;
#endif
}
