/*
 * cpu.h
 *	  Which vector instructions the CPU runs.
 */
#ifndef HNSWF_CPU_H
#define HNSWF_CPU_H

typedef enum HnswfCpuLevel
{
	HNSWF_CPU_BASELINE, /* what the compiler assumes; on 64-bit Arm, NEON */
	HNSWF_CPU_AVX2,		/* with FMA */
	HNSWF_CPU_AVX512	/* with BW and VNNI */
} HnswfCpuLevel;

/* The compiler's tests also check that the kernel saves the registers. */
static inline HnswfCpuLevel
hnswf_cpu_level(void)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx512bw") &&
		__builtin_cpu_supports("avx512vnni"))
		return HNSWF_CPU_AVX512;
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
		return HNSWF_CPU_AVX2;
#endif
	return HNSWF_CPU_BASELINE;
}

#endif
