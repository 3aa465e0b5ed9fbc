/*
 * match.c
 *	  Running a filter over the planes of a cell.
 *
 * The planes may change while they are read, so a key is never used as an
 * index without a check on the same copy of it.
 */
#include "postgres.h"

#include "port/atomics.h"

#include "filter/tree.h"

/* Past this many ranges, a lookup for each key beats a probe for each range. */
#define MAX_PROBES 12

void
hnswf_test_prepare(HnswfFilter *test)
{
	ListCell *cell;

	foreach(cell, test->children)
		hnswf_test_prepare(lfirst(cell));
	if (test->column == NULL || test->kind == HNSWF_TEST_OTHER_SPELLING)
		return;
	if (test->keys.count > MAX_PROBES)
	{
		test->lookup = hnswf_set_lookup(test->keys);
		return;
	}

	test->kernel = hnswf_probe_kernel(test->width);
	test->nprobes = Max(test->keys.count, 1);
	test->probes = palloc(test->nprobes * sizeof(HnswfKeyProbe));
	test->probes[0] = (HnswfKeyProbe){
		test->bits, test->kind == HNSWF_TEST_BITS_SET ? test->bits : 0, 0};
	for (int i = 0; i < test->keys.count; i++)
	{
		HnswfKeyRange range = test->keys.ranges[i];

		test->probes[i] =
			(HnswfKeyProbe){PG_UINT64_MAX, range.low, range.high - range.low};
	}
}

static inline bool
key_passes(const HnswfFilter *test, uint64 key)
{
	bool passes = false;

	if (test->lookup != NULL)
		return hnswf_lookup_contains(test->lookup, key);
	for (int i = 0; i < test->nprobes; i++)
		passes |= hnswf_probe_key(&test->probes[i], key);
	return passes;
}

/* Which of 64 keys pass, among those that the word names? */
static inline uint64
match_word(const HnswfFilter *test, const void *keys, uint64 word)
{
	uint64 rest = word & (word - 1);
	uint64 passed = 0;

	/* For one or two keys, leave the other cache lines alone. */
	if (test->lookup == NULL && (rest & (rest - 1)) != 0)
	{
		for (int i = 0; i < test->nprobes; i++)
			passed |= test->kernel(&test->probes[i], keys);
		return word & passed;
	}

	for (; word != 0; word &= word - 1)
	{
		int slot = pg_rightmost_one_pos64(word);
		uint64 key = hnswf_plane_key(keys, test->width, slot);

		pg_compiler_barrier();
		passed |= (uint64) key_passes(test, key) << slot;
	}
	return passed;
}

static inline void
match_plane(const HnswfFilter *test, const char *plane, HnswfSlotMask *mask)
{
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		if (mask->words[i] != 0)
			mask->words[i] =
				match_word(test, plane + i * 64 * test->width, mask->words[i]);
}

/* Removes from "failing" the slots that pass the test. */
static void
remove_passing(const HnswfFilter *test, HnswfPlaneReader read, void *arg,
			   HnswfSlotMask *failing)
{
	HnswfSlotMask passing = *failing;

	hnswf_filter_match(test, read, arg, &passing);
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		failing->words[i] &= ~passing.words[i];
}

static pg_noinline void
match_other_spelling(const HnswfFilter *test, HnswfPlaneReader read, void *arg,
					 HnswfSlotMask *mask)
{
	const HnswfFilter *hashes = linitial(test->children);
	HnswfSlotMask doubtful = *mask;
	uint8 slots[HNSWF_MAX_SLOTS];
	HnswfSpelling spellings[HNSWF_MAX_SLOTS];
	int count;

	if (hashes->lookup == NULL)
		remove_passing(hashes, read, arg, &doubtful);
	count = hnswf_mask_slots(&doubtful, slots);
	if (count == 0)
		return;

	for (int word = 0; word < HNSWF_SPELLING_PLANES; word++)
	{
		const uint64 *plane = read(arg, test->plane + word);

		for (int i = 0; i < count; i++)
			spellings[i].words[word] = plane[slots[i]];
	}
	for (int i = 0; i < count; i++)
		if (hnswf_spellings_contain(test->spellings, spellings[i]))
			hnswf_mask_remove(mask, slots[i]);
}

static pg_noinline void
match_and(const HnswfFilter *test, HnswfPlaneReader read, void *arg,
		  HnswfSlotMask *mask)
{
	ListCell *cell;

	foreach(cell, test->children)
	{
		if (hnswf_mask_is_empty(mask))
			break;
		hnswf_filter_match(lfirst(cell), read, arg, mask);
	}
}

static pg_noinline void
match_or(const HnswfFilter *test, HnswfPlaneReader read, void *arg,
		 HnswfSlotMask *mask)
{
	HnswfSlotMask failing = *mask;
	ListCell *cell;

	foreach(cell, test->children)
	{
		if (hnswf_mask_is_empty(&failing))
			break;
		remove_passing(lfirst(cell), read, arg, &failing);
	}
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		mask->words[i] &= ~failing.words[i];
}

void
hnswf_filter_match(const HnswfFilter *filter, HnswfPlaneReader read, void *arg,
				   HnswfSlotMask *mask)
{
	if (filter == NULL)
		return;
	if (filter->kind == HNSWF_TEST_AND)
		match_and(filter, read, arg, mask);
	else if (filter->kind == HNSWF_TEST_OR)
		match_or(filter, read, arg, mask);
	else if (filter->kind == HNSWF_TEST_OTHER_SPELLING)
		match_other_spelling(filter, read, arg, mask);
	else
		match_plane(filter, read(arg, filter->plane), mask);
}
