/*
 * check.h
 *	  Assertions and seeded random numbers for the standalone tests.
 */
#ifndef CHECK_H
#define CHECK_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The arguments after the condition are those of printf. */
#define CHECK(condition, ...)                                                  \
	do                                                                         \
	{                                                                          \
		if (!(condition))                                                      \
		{                                                                      \
			printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);     \
			printf(__VA_ARGS__);                                               \
			printf("\n");                                                      \
			exit(1);                                                           \
		}                                                                      \
	} while (0)

/* In (0, 1).  The same sequence in every run. */
static inline double
uniform(void)
{
	static uint64 state = 1;

	state = state * UINT64CONST(6364136223846793005) + 1;
	return ((double) (state >> 32) + 0.5) / 4294967296.0;
}

static inline int
below(int limit)
{
	return (int) (uniform() * limit);
}

/* Close to a standard Gaussian. */
static inline double
bell(void)
{
	return (uniform() + uniform() + uniform() - 1.5) * 2;
}

#endif
