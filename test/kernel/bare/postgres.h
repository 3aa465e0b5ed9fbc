/*
 * postgres.h
 *	  All that the kernels need of the real one, so that they can be compiled
 *	  for a machine whose PostgreSQL headers are not at hand.
 */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef int8_t int8;
typedef int16_t int16;
typedef int32_t int32;
typedef uint8_t uint8;
typedef uint16_t uint16;
typedef uint32_t uint32;
typedef uint64_t uint64;

#define FLEXIBLE_ARRAY_MEMBER
#define UINT64CONST(x) UINT64_C(x)
#define TYPEALIGN_DOWN(to, length)                                             \
	((uintptr_t) (length) & ~(uintptr_t) ((to) -1))
#define lengthof(array) (sizeof(array) / sizeof((array)[0]))
