/*
 * ranges.c
 *	  Sets of keys, as ranges in order that neither overlap nor touch.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "filter/ranges.h"

#define ST_SORT sort_ranges
#define ST_ELEMENT_TYPE HnswfKeyRange
#define ST_COMPARE(a, b) (((a)->low > (b)->low) - ((a)->low < (b)->low))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* More parts make a search rarer, until the table outgrows the cache. */
#define PARTS_PER_RANGE 32
#define MAX_PARTS (1 << 18)

static HnswfKeySet
empty_set(int room)
{
	return (HnswfKeySet){0, palloc(room * sizeof(HnswfKeyRange))};
}

/* No range of the set may start after this one. */
static void
append_range(HnswfKeySet *set, HnswfKeyRange range)
{
	if (range.low > range.high)
		return;
	if (set->count > 0)
	{
		HnswfKeyRange *last = &set->ranges[set->count - 1];

		if (range.low <= last->high || range.low - 1 == last->high)
		{
			last->high = Max(last->high, range.high);
			return;
		}
	}
	set->ranges[set->count++] = range;
}

HnswfKeySet
hnswf_set_of(HnswfKeyRange *ranges, int count)
{
	HnswfKeySet set = {0, ranges};

	sort_ranges(ranges, count);
	for (int i = 0; i < count; i++)
		append_range(&set, ranges[i]);
	return set;
}

HnswfKeySet
hnswf_set_union(HnswfKeySet a, HnswfKeySet b)
{
	HnswfKeySet set = empty_set(a.count + b.count);

	for (int i = 0, j = 0; i < a.count || j < b.count;)
	{
		if (j == b.count || (i < a.count && a.ranges[i].low < b.ranges[j].low))
			append_range(&set, a.ranges[i++]);
		else
			append_range(&set, b.ranges[j++]);
	}
	return set;
}

HnswfKeySet
hnswf_set_intersection(HnswfKeySet a, HnswfKeySet b)
{
	HnswfKeySet set = empty_set(a.count + b.count);

	for (int i = 0, j = 0; i < a.count && j < b.count;)
	{
		append_range(&set,
					 (HnswfKeyRange){Max(a.ranges[i].low, b.ranges[j].low),
									 Min(a.ranges[i].high, b.ranges[j].high)});
		if (a.ranges[i].high < b.ranges[j].high)
			i++;
		else
			j++;
	}
	return set;
}

HnswfKeySet
hnswf_set_complement(HnswfKeySet set, uint64 max_key)
{
	HnswfKeySet gaps = empty_set(set.count + 1);
	uint64 next = 0;

	for (int i = 0; i < set.count; i++)
	{
		if (set.ranges[i].low > 0)
			append_range(&gaps, (HnswfKeyRange){next, set.ranges[i].low - 1});
		if (set.ranges[i].high == max_key)
			return gaps;
		next = set.ranges[i].high + 1;
	}
	append_range(&gaps, (HnswfKeyRange){next, max_key});
	return gaps;
}

HnswfKeyLookup *
hnswf_set_lookup(HnswfKeySet set)
{
	uint64 base = set.ranges[0].low;
	uint64 span = set.ranges[set.count - 1].high - base;
	uint64 limit = Min((uint64) set.count * PARTS_PER_RANGE, MAX_PARTS);
	int shift = 0;
	int nparts;
	HnswfKeyLookup *lookup;

	while (span >> shift >= limit)
		shift++;
	nparts = (span >> shift) + 1;

	lookup =
		palloc(offsetof(HnswfKeyLookup, parts) + (nparts + 1) * sizeof(uint32));
	*lookup = (HnswfKeyLookup){base, nparts, shift, set.ranges};
	for (int part = 0, i = 0; part < nparts; part++)
	{
		uint64 first = (uint64) part << shift;
		uint64 last = first + ((UINT64CONST(1) << shift) - 1);
		int flag = 0;

		while (set.ranges[i].high - base < first)
			i++;
		if (set.ranges[i].low - base <= first &&
			set.ranges[i].high - base >= last)
			flag = HNSWF_PART_ALL;
		else if (set.ranges[i].low - base <= last)
			flag = HNSWF_PART_SOME;
		lookup->parts[part] = i << HNSWF_PART_FLAG_BITS | flag;
	}
	lookup->parts[nparts] = (set.count - 1) << HNSWF_PART_FLAG_BITS;
	return lookup;
}

bool
hnswf_lookup_contains(const HnswfKeyLookup *lookup, uint64 key)
{
	const uint32 *part = hnswf_lookup_part(lookup, key);
	int low;
	int high;

	if ((*part & HNSWF_PART_SOME) == 0)
		return *part & HNSWF_PART_ALL;

	low = part[0] >> HNSWF_PART_FLAG_BITS;
	high = part[1] >> HNSWF_PART_FLAG_BITS;
	while (low < high)
	{
		int middle = (low + high) / 2;

		if (lookup->ranges[middle].high < key)
			low = middle + 1;
		else
			high = middle;
	}
	return lookup->ranges[low].low <= key && key <= lookup->ranges[low].high;
}
