/*
 * plane.h
 *	  A plane is a cell's array of keys: unsigned, of 1, 2, 4 or 8 bytes each.
 */
#ifndef HNSWF_PLANE_H
#define HNSWF_PLANE_H

/* Volatile, so that a key that is changing is not read twice. */
static inline uint64
hnswf_plane_key(const void *plane, int width, int slot)
{
	switch (width)
	{
		case 1:
			return ((const volatile uint8 *) plane)[slot];
		case 2:
			return ((const volatile uint16 *) plane)[slot];
		case 4:
			return ((const volatile uint32 *) plane)[slot];
		default:
			return ((const volatile uint64 *) plane)[slot];
	}
}

/*
 * Sums up a set of keys in a bit for each remainder.  A prime keeps apart both
 * consecutive keys and those that differ only in their high bits.
 */
typedef uint32 HnswfDigest;

#define HNSWF_DIGEST_BITS 31
#define HNSWF_ANY_DIGEST PG_UINT32_MAX

static inline HnswfDigest
hnswf_key_digest(uint64 key)
{
	return (HnswfDigest) 1 << key % HNSWF_DIGEST_BITS;
}

#endif
