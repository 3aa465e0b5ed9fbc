/*
 * plane.h
 *	  A plane is a cell's array of keys: unsigned, of 1, 2, 4 or 8 bytes each.
 */
#ifndef HNSWF_PLANE_H
#define HNSWF_PLANE_H

#define HNSWF_MAX_FILTER_COLUMNS 31

/*
 * How a column's keys are made.  This is stored, because a type can gain, lose
 * or change its hash function while the index stays.  Any value other than
 * those below identifies the hash function that made the keys.
 */
typedef uint32 HnswfKeyKind;

#define HNSWF_KEYS_UNRECORDED 0 /* by release 1.0 */
#define HNSWF_KEYS_BUILT_IN 1	/* as the type dictates */
#define HNSWF_KEYS_NULL_ONLY 2	/* the type had no stable hash */
#define HNSWF_KEYS_ABANDONED 3	/* hashes, but by a function that is gone */
#define HNSWF_KEYS_CORE_HASH 4	/* by one of PostgreSQL's own functions */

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
