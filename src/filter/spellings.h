/*
 * spellings.h
 *	  A set of spellings, as an open hash table.
 *
 * A scan looks up every row, so a small set is kept sparse to spare branches.
 */
#ifndef HNSWF_SPELLINGS_H
#define HNSWF_SPELLINGS_H

#include "port/pg_bitutils.h"

#include "filter/scalar.h"

typedef struct HnswfSpellingSet
{
	int bits;

	/* HNSWF_NO_SPELLING marks a free entry, so it is never a member. */
	HnswfSpelling entries[FLEXIBLE_ARRAY_MEMBER];
} HnswfSpellingSet;

static inline HnswfSpellingSet *
hnswf_spellings_create(int room)
{
	int bits = pg_ceil_log2_32(Max(Min(room * 16, 1024), room * 2));
	Size size = sizeof(HnswfSpelling) << bits;
	HnswfSpellingSet *set = palloc(offsetof(HnswfSpellingSet, entries) + size);

	set->bits = bits;
	memset(set->entries, 0xFF, size);
	return set;
}

/* The entry that holds the spelling, or else the free one where it belongs. */
static inline uint32
hnswf_spellings_find(const HnswfSpellingSet *set, HnswfSpelling spelling)
{
	const uint64 golden = UINT64CONST(0x9E3779B97F4A7C15);
	uint64 hash = spelling.words[0] * golden;
	uint32 i;

	hash = (hash ^ hash >> 32 ^ spelling.words[1]) * golden;
	i = hash >> (64 - set->bits);
	while (!hnswf_same_spelling(set->entries[i], spelling) &&
		   !hnswf_same_spelling(set->entries[i], HNSWF_NO_SPELLING))
		i = (i + 1) & ((1U << set->bits) - 1);
	return i;
}

static inline void
hnswf_spellings_add(HnswfSpellingSet *set, HnswfSpelling spelling)
{
	set->entries[hnswf_spellings_find(set, spelling)] = spelling;
}

static inline bool
hnswf_spellings_contain(const HnswfSpellingSet *set, HnswfSpelling spelling)
{
	return !hnswf_same_spelling(
		set->entries[hnswf_spellings_find(set, spelling)], HNSWF_NO_SPELLING);
}

#endif
