/*
 * tree.c
 *	  Building, simplifying and examining compiled filters.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "filter/tree.h"

static HnswfFilter *
make_test(HnswfFilterKind kind)
{
	HnswfFilter *test = palloc0(sizeof(HnswfFilter));

	test->kind = kind;
	return test;
}

/* A test on one of the planes after the column's first. */
static HnswfFilter *
make_word_test(HnswfFilterKind kind, const HnswfKeyColumn *column, int word,
			   uint64 bits)
{
	HnswfFilter *test = make_test(kind);

	test->column = column;
	test->plane = column->plane + 1 + word;
	test->width = sizeof(uint64);
	test->bits = bits;
	return test;
}

HnswfFilter *
hnswf_filter_constant(bool value)
{
	return hnswf_filter_exact_if(
		make_test(value ? HNSWF_FILTER_AND : HNSWF_FILTER_OR), !value);
}

HnswfFilter *
hnswf_filter_keys(const HnswfKeyColumn *column, HnswfKeySet keys)
{
	HnswfFilter *test;

	if (keys.count == 0)
		return hnswf_filter_constant(false);
	if (keys.ranges[0].low == 0 &&
		keys.ranges[0].high == hnswf_max_key(column->width))
		return hnswf_filter_constant(true);

	test = make_test(HNSWF_FILTER_KEYS);
	test->column = column;
	test->plane = column->plane;
	test->width = column->width;
	test->keys = keys;
	return test;
}

HnswfFilter *
hnswf_filter_null(const HnswfKeyColumn *column, bool isnull)
{
	HnswfKeyRange *range = palloc(sizeof(HnswfKeyRange));

	range->low = isnull ? HNSWF_NULL_KEY : HNSWF_NULL_KEY + 1;
	range->high = isnull ? HNSWF_NULL_KEY : hnswf_max_key(column->width);
	return hnswf_filter_keys(column, (HnswfKeySet){1, range});
}

HnswfFilter *
hnswf_filter_term(const HnswfKeyColumn *column, HnswfTerm term)
{
	if (term == HNSWF_ROOT_TERM)
		return hnswf_filter_null(column, false);
	return make_word_test(HNSWF_FILTER_BITS_SET, column,
						  hnswf_term_word(term, column->words),
						  hnswf_term_bits(term));
}

/* NULL has an empty signature, so any bit rules it out. */
HnswfFilter *
hnswf_filter_superset(const HnswfKeyColumn *column,
					  const HnswfSignature *signature)
{
	List *tests = NIL;

	for (int i = 0; i < column->words; i++)
		if (signature->words[i] != 0)
			tests = lappend(tests, make_word_test(HNSWF_FILTER_BITS_SET, column,
												  i, signature->words[i]));
	if (tests == NIL)
		return hnswf_filter_null(column, false);
	return hnswf_filter_combine(HNSWF_FILTER_AND, tests);
}

HnswfFilter *
hnswf_filter_subset(const HnswfKeyColumn *column,
					const HnswfSignature *signature)
{
	List *tests = list_make1(hnswf_filter_null(column, false));

	for (int i = 0; i < column->words; i++)
		tests = lappend(tests, make_word_test(HNSWF_FILTER_BITS_CLEAR, column,
											  i, ~signature->words[i]));
	return hnswf_filter_combine(HNSWF_FILTER_AND, tests);
}

static void
read_every_plane(HnswfFilter *test)
{
	ListCell *cell;

	test->reads_all = true;
	foreach(cell, test->children)
		read_every_plane(lfirst(cell));
}

HnswfFilter *
hnswf_filter_restricted(HnswfFilter *guard, HnswfFilter *child)
{
	HnswfFilter *test;

	if (hnswf_filter_is_constant(child, true) ||
		hnswf_filter_is_constant(child, false))
		return child;
	test = make_test(HNSWF_FILTER_RESTRICTED);
	test->children = list_make1(child);
	if (guard != NULL)
	{
		test->children = lcons(guard, test->children);
		read_every_plane(test);
	}
	return test;
}

/* Passes the rows whose inline values have these first bytes. */
HnswfFilter *
hnswf_filter_inline_start(const HnswfKeyColumn *column, HnswfInlineValue start,
						  int bytes)
{
	HnswfInlineValue mask = {{0}};
	List *tests = NIL;

	memset(&mask, 0xff, bytes);
	for (int i = 0; i < HNSWF_INLINE_PLANES && mask.words[i] != 0; i++)
	{
		HnswfFilter *test =
			make_word_test(HNSWF_FILTER_BITS_EQUAL, column, i, mask.words[i]);

		test->value = start.words[i] & mask.words[i];
		tests = lappend(tests, test);
	}
	return hnswf_filter_combine(HNSWF_FILTER_AND, tests);
}

HnswfFilter *
hnswf_filter_inline_in(const HnswfKeyColumn *column, HnswfInlineSet *values)
{
	HnswfFilter *test = make_word_test(HNSWF_FILTER_INLINE_IN, column, 0, 0);

	test->inlined = values;
	return test;
}

HnswfFilter *
hnswf_filter_inline_not_in(const HnswfKeyColumn *column, HnswfInlineSet *values,
						   HnswfKeySet other_hashes)
{
	HnswfFilter *test =
		make_word_test(HNSWF_FILTER_INLINE_NOT_IN, column, 0, 0);

	test->inlined = values;
	test->children = list_make1(hnswf_filter_keys(column, other_hashes));
	return test;
}

/* One test that does the work of two on the same plane, or NULL. */
static HnswfFilter *
merge_tests(HnswfFilterKind kind, HnswfFilter *a, HnswfFilter *b)
{
	HnswfKeySet keys;

	if (a->kind != b->kind || a->plane != b->plane)
		return NULL;
	if (a->kind == HNSWF_FILTER_BITS_SET && kind == HNSWF_FILTER_AND)
	{
		a->bits |= b->bits;
		return a;
	}
	if (a->kind != HNSWF_FILTER_KEYS)
		return NULL;

	keys = kind == HNSWF_FILTER_AND ? hnswf_set_intersection(a->keys, b->keys)
									: hnswf_set_union(a->keys, b->keys);
	pfree(a->keys.ranges);
	return hnswf_filter_keys(a->column, keys);
}

/* Returns false if the child decides the parent's result. */
static bool
add_child(HnswfFilter *parent, HnswfFilter *child)
{
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	if (child->kind == parent->kind)
	{
		foreach(cell, child->children)
			if (!add_child(parent, lfirst(cell)))
				return false;
		return true;
	}
	if (hnswf_filter_is_constant(child, parent->kind == HNSWF_FILTER_OR))
		return false;

	foreach(cell, parent->children)
	{
		HnswfFilter *merged = merge_tests(parent->kind, lfirst(cell), child);

		if (merged != NULL)
		{
			lfirst(cell) = merged;
			return merged->kind == child->kind;
		}
	}
	parent->children = lappend(parent->children, child);

	/*
	 * Leaving a test out of an AND, or giving an OR up, only passes more.  The
	 * last test goes first, so a restricted one is dropped before its policy.
	 */
	if (list_length(parent->children) <= HNSWF_MAX_ALTERNATIVES)
		return true;
	parent->children = list_delete_last(parent->children);
	parent->exact = false;
	return parent->kind == HNSWF_FILTER_AND;
}

HnswfFilter *
hnswf_filter_combine(HnswfFilterKind kind, List *tests)
{
	HnswfFilter *parent;
	ListCell *cell;

	if (list_length(tests) == 1)
		return linitial(tests);
	parent = hnswf_filter_exact_if(make_test(kind), true);
	foreach(cell, tests)
	{
		parent->exact &= ((HnswfFilter *) lfirst(cell))->exact;
		if (!add_child(parent, lfirst(cell)))
			return hnswf_filter_exact_if(
				hnswf_filter_constant(kind == HNSWF_FILTER_OR),
				kind == HNSWF_FILTER_AND || parent->exact);
	}
	if (list_length(parent->children) == 1)
		return hnswf_filter_exact_if(linitial(parent->children), parent->exact);
	return parent;
}

bool
hnswf_filter_rejects_all(const HnswfFilter *filter)
{
	return filter != NULL && hnswf_filter_is_constant(filter, false);
}

static int
add_planes(const HnswfFilter *test, int *planes, int count, int max)
{
	ListCell *cell;

	foreach(cell, test->children)
		count = add_planes(lfirst(cell), planes, count, max);
	if (test->width == 0 || count == max)
		return count;
	for (int i = 0; i < count; i++)
		if (planes[i] == test->plane)
			return count;
	planes[count] = test->plane;
	return count + 1;
}

int
hnswf_filter_planes(const HnswfFilter *filter, int *planes, int max)
{
	return filter == NULL ? 0 : add_planes(filter, planes, 0, max);
}

static HnswfDigest
digest_of(HnswfKeySet keys)
{
	HnswfDigest digest = 0;

	for (int i = 0; i < keys.count; i++)
	{
		HnswfKeyRange range = keys.ranges[i];

		if (range.high - range.low >= HNSWF_DIGEST_BITS)
			return HNSWF_ANY_DIGEST;
		for (uint64 step = 0; step <= range.high - range.low; step++)
			digest |= hnswf_key_digest(range.low + step);
	}
	return digest;
}

HnswfDigest
hnswf_filter_digest(const HnswfFilter *filter, int plane)
{
	HnswfDigest digest = HNSWF_ANY_DIGEST;
	ListCell *cell;

	if (filter == NULL)
		return digest;
	if (filter->keys.count > 0 && filter->plane == plane)
		return digest_of(filter->keys);

	if (filter->kind == HNSWF_FILTER_AND)
		foreach(cell, filter->children)
			digest &= hnswf_filter_digest(lfirst(cell), plane);
	else if (filter->kind == HNSWF_FILTER_OR)
	{
		digest = 0;
		foreach(cell, filter->children)
			digest |= hnswf_filter_digest(lfirst(cell), plane);
	}
	return digest;
}

bool
hnswf_filter_fixes_plane(const HnswfFilter *filter, int plane, uint64 *key,
						 double *selectivity)
{
	ListCell *cell;

	if (filter == NULL)
		return false;
	if (filter->kind == HNSWF_FILTER_AND)
	{
		foreach(cell, filter->children)
			if (hnswf_filter_fixes_plane(lfirst(cell), plane, key, selectivity))
				return true;
	}
	if (filter->kind != HNSWF_FILTER_KEYS || filter->plane != plane)
		return false;
	*key = filter->keys.ranges[0].low;
	*selectivity = filter->selectivity;
	return filter->keys.count == 1 && filter->keys.ranges[0].high == *key;
}
