/*
 * inlineset.c
 *	  A set of inline values, as an open hash table.
 *
 * A selective NOT IN finds nearly every row here, so a small table is kept
 * sparse enough for the first probe to decide most of them.
 */
#include "postgres.h"

#include "filter/inlineset.h"

/* No row has this value. */
#define FREE_ENTRY ((HnswfInlineValue){{PG_UINT64_MAX, 1}})

#define MAX_SPARSE_ENTRIES 1024

struct HnswfInlineSet
{
	int bits;
	HnswfInlineValue entries[FLEXIBLE_ARRAY_MEMBER];
};

HnswfInlineSet *
hnswf_inline_set_create(int room)
{
	int bits =
		pg_ceil_log2_32(Max(Min(room * 16, MAX_SPARSE_ENTRIES), room * 2));
	HnswfInlineSet *set = palloc(offsetof(HnswfInlineSet, entries) +
								 (sizeof(HnswfInlineValue) << bits));

	set->bits = bits;
	for (int i = 0; i < 1 << bits; i++)
		set->entries[i] = FREE_ENTRY;
	return set;
}

static inline uint32
first_probe(const HnswfInlineSet *set, HnswfInlineValue value)
{
	uint64 hash = value.words[0] * UINT64CONST(0x9E3779B97F4A7C15) +
				  value.words[1] * UINT64CONST(0xC2B2AE3D27D4EB4F);

	return hash >> (64 - set->bits);
}

/* The entry that holds the value, or else the free one where it belongs. */
static uint32
find_entry(const HnswfInlineSet *set, HnswfInlineValue value)
{
	uint32 i = first_probe(set, value);

	while (!hnswf_inline_equal(set->entries[i], value) &&
		   !hnswf_inline_equal(set->entries[i], FREE_ENTRY))
		i = (i + 1) & ((1U << set->bits) - 1);
	return i;
}

void
hnswf_inline_set_add(HnswfInlineSet *set, HnswfInlineValue value)
{
	set->entries[find_entry(set, value)] = value;
}

bool
hnswf_inline_set_contains(const HnswfInlineSet *set, HnswfInlineValue value)
{
	return hnswf_inline_equal(set->entries[find_entry(set, value)], value);
}

uint64
hnswf_inline_set_members(const HnswfInlineSet *set, const uint64 *heads,
						 const uint64 *tails, uint64 wanted)
{
	uint64 found = 0;

	/* One probe for each, with no branch to mispredict. */
	if (!hnswf_few_are_wanted(wanted))
	{
#pragma GCC unroll 8
		for (int i = 63; i >= 0; i--)
		{
			HnswfInlineValue value = {{heads[i], tails[i]}};

			found = 2 * found +
					hnswf_inline_equal(set->entries[first_probe(set, value)],
									   value);
		}
		found &= wanted;
	}

	for (wanted &= ~found; wanted != 0; wanted &= wanted - 1)
	{
		int i = pg_rightmost_one_pos64(wanted);

		if (hnswf_inline_set_contains(set,
									  (HnswfInlineValue){{heads[i], tails[i]}}))
			found |= UINT64CONST(1) << i;
	}
	return found;
}
