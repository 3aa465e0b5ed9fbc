/*
 * probe.h
 *	  The one integer test that scans run over whole planes.
 */
#ifndef HNSWF_PROBE_H
#define HNSWF_PROBE_H

/* A key passes if (key & bits) is from low to low + span. */
typedef struct HnswfKeyProbe
{
	uint64 bits;
	uint64 low;
	uint64 span;
} HnswfKeyProbe;

static inline uint64
hnswf_plane_key(const void *plane, int width, int slot)
{
	switch (width)
	{
		case 1:
			return ((const uint8 *) plane)[slot];
		case 2:
			return ((const uint16 *) plane)[slot];
		case 4:
			return ((const uint32 *) plane)[slot];
		default:
			return ((const uint64 *) plane)[slot];
	}
}

static inline bool
hnswf_probe_key(const HnswfKeyProbe *probe, uint64 key)
{
	return (key & probe->bits) - probe->low <= probe->span;
}

/* Tests 64 keys in a row, and returns a bit for each. */
typedef uint64 (*HnswfKeyKernel)(const HnswfKeyProbe *probe, const void *keys);

/* The fastest on this CPU. */
extern HnswfKeyKernel hnswf_probe_kernel(int width);

#endif
