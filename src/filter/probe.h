/*
 * probe.h
 *	  The integer tests that scans run over whole planes.
 */
#ifndef HNSWF_PROBE_H
#define HNSWF_PROBE_H

#include "base/plane.h"

#include "filter/ranges.h"

/* A key passes if (key & bits) is from low to low + span. */
typedef struct HnswfKeyProbe
{
	uint64 bits;
	uint64 low;
	uint64 span;
} HnswfKeyProbe;

static inline bool
hnswf_probe_key(const HnswfKeyProbe *probe, uint64 key)
{
	return (key & probe->bits) - probe->low <= probe->span;
}

/* Tests 64 keys in a row, and returns a bit for each. */
typedef uint64 (*HnswfKeyKernel)(const HnswfKeyProbe *probe, const void *keys);

/* The fastest on this CPU. */
extern HnswfKeyKernel hnswf_probe_kernel(int width);

/* Which of the keys that "wanted" names, of 64 in a row, are in the set? */
extern uint64 hnswf_lookup_keys(const HnswfKeyLookup *lookup, const void *keys,
								int width, uint64 wanted);

#endif
