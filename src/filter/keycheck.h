/*
 * keycheck.h
 *	  The integer tests that scans run over whole planes.
 */
#ifndef HNSWF_KEYCHECK_H
#define HNSWF_KEYCHECK_H

#include "base/plane.h"

#include "filter/ranges.h"

/* A key passes if (key & bits) is from low to low + span. */
typedef struct HnswfKeyCheck
{
	uint64 bits;
	uint64 low;
	uint64 span;
} HnswfKeyCheck;

static inline bool
hnswf_check_key(const HnswfKeyCheck *check, uint64 key)
{
	return (key & check->bits) - check->low <= check->span;
}

/* Tests 64 keys in a row, and returns a bit for each. */
typedef uint64 (*HnswfKeyKernel)(const HnswfKeyCheck *check, const void *keys);

/* The fastest on this CPU. */
extern HnswfKeyKernel hnswf_key_kernel(int width);

/* Which of the keys that "wanted" names, of 64 in a row, are in the set? */
extern uint64 hnswf_lookup_keys(const HnswfKeyLookup *lookup, const void *keys,
								int width, uint64 wanted);

#endif
