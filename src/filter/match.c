/*
 * match.c
 *	  Running a filter over the planes of a cell.
 */
#include "postgres.h"

#include "filter/tree.h"

/* Past this many ranges, a lookup for each key beats a check for each range. */
#define MAX_CHECKS 8

void
hnswf_filter_prepare(HnswfFilter *test)
{
	ListCell *cell;

	foreach(cell, test->children)
		hnswf_filter_prepare(lfirst(cell));
	if (test->column == NULL || test->inlined != NULL)
		return;
	if (test->keys.count > MAX_CHECKS)
	{
		test->lookup = hnswf_set_lookup(test->keys);
		return;
	}

	test->kernel = hnswf_key_kernel(test->width);
	test->nchecks = Max(test->keys.count, 1);
	test->checks = palloc(test->nchecks * sizeof(HnswfKeyCheck));
	test->checks[0] = (HnswfKeyCheck){
		test->bits,
		test->kind == HNSWF_FILTER_BITS_SET ? test->bits : test->value, 0};
	for (int i = 0; i < test->keys.count; i++)
	{
		HnswfKeyRange range = test->keys.ranges[i];

		test->checks[i] =
			(HnswfKeyCheck){PG_UINT64_MAX, range.low, range.high - range.low};
	}
}

HnswfFilter *
hnswf_filter_one_key(int plane, int width, uint64 key)
{
	HnswfFilter *test = palloc(sizeof(HnswfFilter) + sizeof(HnswfKeyCheck));

	*test = (HnswfFilter){.kind = HNSWF_FILTER_KEYS,
						  .plane = plane,
						  .width = width,
						  .nchecks = 1,
						  .checks = (HnswfKeyCheck *) (test + 1),
						  .kernel = hnswf_key_kernel(width)};
	test->checks[0] = (HnswfKeyCheck){PG_UINT64_MAX, key, 0};
	return test;
}

static inline bool
key_passes(const HnswfFilter *test, const void *keys, int slot)
{
	uint64 key = hnswf_plane_key(keys, test->width, slot);
	bool passes = false;

	if (test->lookup != NULL)
		return hnswf_lookup_contains(test->lookup, key);
	for (int i = 0; i < test->nchecks; i++)
		passes |= hnswf_check_key(&test->checks[i], key);
	return passes;
}

static inline bool
has_two_bits_at_most(uint64 word)
{
	word &= word - 1;
	return (word & (word - 1)) == 0;
}

/* Which of 64 keys pass, among those that the word names? */
static inline uint64
match_word(const HnswfFilter *test, const void *keys, uint64 word)
{
	uint64 passed = 0;

	/* For so few keys, leave the other cache lines alone. */
	if (has_two_bits_at_most(word))
	{
		for (; word != 0; word &= word - 1)
		{
			int slot = pg_rightmost_one_pos64(word);

			passed |= (uint64) key_passes(test, keys, slot) << slot;
		}
		return passed;
	}

	if (test->lookup != NULL)
		return hnswf_lookup_keys(test->lookup, keys, test->width, word);
	for (int i = 0; i < test->nchecks; i++)
		passed |= test->kernel(&test->checks[i], keys);
	return word & passed;
}

static inline void
match_plane(const HnswfFilter *test, const char *plane, HnswfSlotMask *mask)
{
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		if (mask->words[i] != 0)
			mask->words[i] =
				match_word(test, plane + i * 64 * test->width, mask->words[i]);
}

static inline bool
may_skip_rest(const HnswfFilter *test, const HnswfSlotMask *undecided)
{
	return !test->reads_all && hnswf_mask_is_empty(undecided);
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

/* Leaves in the mask the slots that have one of the test's inline values. */
static pg_noinline void
match_inline_in(const HnswfFilter *test, HnswfPlaneReader read, void *arg,
				HnswfSlotMask *mask)
{
	uint64 heads[HNSWF_MAX_SLOTS];
	const uint64 *plane = read(arg, test->plane);

	/* The next read may overwrite this one.  Copy no more than is needed. */
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
	{
		uint64 word = mask->words[i];
		int first = 64 * i;

		if (!hnswf_few_are_wanted(word))
			memcpy(heads + first, plane + first, 64 * sizeof(uint64));
		else
			for (; word != 0; word &= word - 1)
				heads[first + pg_rightmost_one_pos64(word)] =
					plane[first + pg_rightmost_one_pos64(word)];
	}

	plane = read(arg, test->plane + 1);
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		if (mask->words[i] != 0)
			mask->words[i] = hnswf_inline_set_members(
				test->inlined, heads + 64 * i, plane + 64 * i, mask->words[i]);
}

static pg_noinline void
match_inline_not_in(const HnswfFilter *test, HnswfPlaneReader read, void *arg,
					HnswfSlotMask *mask)
{
	const HnswfFilter *hashes = linitial(test->children);
	HnswfSlotMask excluded = *mask;

	if (hashes->lookup == NULL)
		remove_passing(hashes, read, arg, &excluded);
	if (may_skip_rest(test, &excluded))
		return;
	match_inline_in(test, read, arg, &excluded);
	hnswf_mask_subtract(mask, &excluded);
}

static pg_noinline void
match_and(const HnswfFilter *test, HnswfPlaneReader read, void *arg,
		  HnswfSlotMask *mask)
{
	ListCell *cell;

	foreach(cell, test->children)
	{
		if (may_skip_rest(test, mask))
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
		if (may_skip_rest(test, &failing))
			break;
		remove_passing(lfirst(cell), read, arg, &failing);
	}
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		mask->words[i] &= ~failing.words[i];
}

/*
 * A guard's inline values are wide, so it is faster to look only at those of
 * the rows that pass all else.  The other test may then meet a hidden row with
 * the right hash, which is why both read the same planes whatever they find.
 */
static pg_noinline void
match_restricted(const HnswfFilter *test, HnswfPlaneReader read, void *arg,
				 HnswfSlotMask *mask)
{
	for (int i = list_length(test->children) - 1; i >= 0; i--)
		hnswf_filter_match(list_nth(test->children, i), read, arg, mask);
}

void
hnswf_filter_match(const HnswfFilter *filter, HnswfPlaneReader read, void *arg,
				   HnswfSlotMask *mask)
{
	if (filter == NULL)
		return;
	if (filter->kind == HNSWF_FILTER_AND)
		match_and(filter, read, arg, mask);
	else if (filter->kind == HNSWF_FILTER_RESTRICTED)
		match_restricted(filter, read, arg, mask);
	else if (filter->kind == HNSWF_FILTER_OR)
		match_or(filter, read, arg, mask);
	else if (filter->kind == HNSWF_FILTER_INLINE_IN)
		match_inline_in(filter, read, arg, mask);
	else if (filter->kind == HNSWF_FILTER_INLINE_NOT_IN)
		match_inline_not_in(filter, read, arg, mask);
	else
		match_plane(filter, read(arg, filter->plane), mask);
}

static pg_noinline bool
has_inline_value(const HnswfFilter *test, HnswfPlaneReader read, void *arg,
				 int slot)
{
	HnswfInlineValue value;

	for (int i = 0; i < HNSWF_INLINE_PLANES; i++)
		value.words[i] = ((const uint64 *) read(arg, test->plane + i))[slot];
	return hnswf_inline_set_contains(test->inlined, value);
}

bool
hnswf_filter_passes(const HnswfFilter *filter, HnswfPlaneReader read, void *arg,
					int slot)
{
	bool decisive;
	ListCell *cell;

	if (filter == NULL)
		return true;
	if (filter->kind == HNSWF_FILTER_INLINE_NOT_IN)
		return hnswf_filter_passes(linitial(filter->children), read, arg,
								   slot) ||
			   !has_inline_value(filter, read, arg, slot);
	if (filter->kind == HNSWF_FILTER_INLINE_IN)
		return has_inline_value(filter, read, arg, slot);
	if (filter->width != 0)
		return key_passes(filter, read(arg, filter->plane), slot);

	decisive = filter->kind == HNSWF_FILTER_OR;
	foreach(cell, filter->children)
		if (hnswf_filter_passes(lfirst(cell), read, arg, slot) == decisive)
			return decisive;
	return !decisive;
}
