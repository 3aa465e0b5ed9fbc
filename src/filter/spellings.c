/*
 * spellings.c
 *	  A set of spellings, as an open hash table.
 *
 * A selective NOT IN finds nearly every row here, so a small table is kept
 * sparse enough for the first probe to settle most of them.
 */
#include "postgres.h"

#include "filter/spellings.h"

/* No row has this spelling. */
#define FREE_ENTRY ((HnswfSpelling){{PG_UINT64_MAX, 1}})

#define MAX_SPARSE_ENTRIES 1024

struct HnswfSpellingSet
{
	int bits;
	HnswfSpelling entries[FLEXIBLE_ARRAY_MEMBER];
};

HnswfSpellingSet *
hnswf_spellings_create(int room)
{
	int bits =
		pg_ceil_log2_32(Max(Min(room * 16, MAX_SPARSE_ENTRIES), room * 2));
	HnswfSpellingSet *set = palloc(offsetof(HnswfSpellingSet, entries) +
								   (sizeof(HnswfSpelling) << bits));

	set->bits = bits;
	for (int i = 0; i < 1 << bits; i++)
		set->entries[i] = FREE_ENTRY;
	return set;
}

static inline uint32
first_probe(const HnswfSpellingSet *set, HnswfSpelling spelling)
{
	uint64 hash = spelling.words[0] * UINT64CONST(0x9E3779B97F4A7C15) +
				  spelling.words[1] * UINT64CONST(0xC2B2AE3D27D4EB4F);

	return hash >> (64 - set->bits);
}

/* The entry that holds the spelling, or else the free one where it belongs. */
static uint32
find_entry(const HnswfSpellingSet *set, HnswfSpelling spelling)
{
	uint32 i = first_probe(set, spelling);

	while (!hnswf_same_spelling(set->entries[i], spelling) &&
		   !hnswf_same_spelling(set->entries[i], FREE_ENTRY))
		i = (i + 1) & ((1U << set->bits) - 1);
	return i;
}

void
hnswf_spellings_add(HnswfSpellingSet *set, HnswfSpelling spelling)
{
	set->entries[find_entry(set, spelling)] = spelling;
}

bool
hnswf_spellings_contain(const HnswfSpellingSet *set, HnswfSpelling spelling)
{
	return hnswf_same_spelling(set->entries[find_entry(set, spelling)],
							   spelling);
}

uint64
hnswf_spellings_among(const HnswfSpellingSet *set, const uint64 *heads,
					  const uint64 *tails, uint64 wanted)
{
	uint64 found = 0;

	/* One probe for each, with no branch to mispredict. */
	if (!hnswf_spellings_are_few(wanted))
	{
#pragma GCC unroll 8
		for (int i = 63; i >= 0; i--)
		{
			HnswfSpelling spelling = {{heads[i], tails[i]}};

			found = 2 * found +
					hnswf_same_spelling(
						set->entries[first_probe(set, spelling)], spelling);
		}
		found &= wanted;
	}

	for (wanted &= ~found; wanted != 0; wanted &= wanted - 1)
	{
		int i = pg_rightmost_one_pos64(wanted);

		if (hnswf_spellings_contain(set, (HnswfSpelling){{heads[i], tails[i]}}))
			found |= UINT64CONST(1) << i;
	}
	return found;
}
