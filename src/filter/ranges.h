/*
 * ranges.h
 *	  Sets of keys, as ranges in order that neither overlap nor touch.
 */
#ifndef HNSWF_RANGES_H
#define HNSWF_RANGES_H

typedef struct HnswfKeyRange
{
	uint64 low;
	uint64 high; /* inclusive */
} HnswfKeyRange;

typedef struct HnswfKeySet
{
	int count;
	HnswfKeyRange *ranges;
} HnswfKeySet;

/* An entry of HnswfKeyLookup: flags, under the index of a range. */
#define HNSWF_PART_ALL 1  /* every key of the part is in the set */
#define HNSWF_PART_SOME 2 /* only the ranges can tell */
#define HNSWF_PART_FLAG_BITS 2

/* Finds a key in a large set, mostly with one load and no branch. */
typedef struct HnswfKeyLookup
{
	uint64 base;
	uint64 nparts;
	int shift;
	const HnswfKeyRange *ranges;

	/*
	 * For each run of 2^shift keys from the base, the first range that is not
	 * wholly below it.  Then an entry for the keys outside, with the last
	 * range.
	 */
	uint32 parts[FLEXIBLE_ARRAY_MEMBER];
} HnswfKeyLookup;

/* Makes a set of any ranges, in place. */
extern HnswfKeySet hnswf_set_of(HnswfKeyRange *ranges, int count);

extern HnswfKeySet hnswf_set_union(HnswfKeySet a, HnswfKeySet b);
extern HnswfKeySet hnswf_set_intersection(HnswfKeySet a, HnswfKeySet b);
extern HnswfKeySet hnswf_set_complement(HnswfKeySet set, uint64 max_key);

/* The set must not be empty. */
extern HnswfKeyLookup *hnswf_set_lookup(HnswfKeySet set);

static inline const uint32 *
hnswf_lookup_part(const HnswfKeyLookup *lookup, uint64 key)
{
	uint64 part = (key - lookup->base) >> lookup->shift;

	return &lookup->parts[Min(part, lookup->nparts)];
}

extern bool hnswf_lookup_contains(const HnswfKeyLookup *lookup, uint64 key);

#endif
