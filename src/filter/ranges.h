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

/* Finds a key in a large set in about constant time. */
typedef struct HnswfKeyLookup
{
	uint64 base;
	uint64 span;
	int shift;
	const HnswfKeyRange *ranges;

	/* For each equal part of the span, the first range not wholly below it. */
	int32 first[FLEXIBLE_ARRAY_MEMBER];
} HnswfKeyLookup;

/* Makes a set of any ranges, in place. */
extern HnswfKeySet hnswf_set_of(HnswfKeyRange *ranges, int count);

extern HnswfKeySet hnswf_set_union(HnswfKeySet a, HnswfKeySet b);
extern HnswfKeySet hnswf_set_intersection(HnswfKeySet a, HnswfKeySet b);
extern HnswfKeySet hnswf_set_complement(HnswfKeySet set, uint64 max_key);

/* The set must not be empty. */
extern HnswfKeyLookup *hnswf_set_lookup(HnswfKeySet set);

static inline bool
hnswf_lookup_contains(const HnswfKeyLookup *lookup, uint64 key)
{
	uint64 offset = key - lookup->base;
	int low;
	int high;

	if (offset > lookup->span)
		return false;
	low = lookup->first[offset >> lookup->shift];
	high = lookup->first[(offset >> lookup->shift) + 1];
	while (high - low > 1)
	{
		int middle = (low + high) / 2;

		if (lookup->ranges[middle].high < key)
			low = middle + 1;
		else
			high = middle;
	}
	low += lookup->ranges[low].high < key;
	return lookup->ranges[low].low <= key;
}

#endif
