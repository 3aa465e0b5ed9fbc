/*
 * tree.h
 *	  The compiled form of a filter: AND and OR over tests on planes.
 *
 * There is no NOT.  A test passes more rows than its clause accepts, so its
 * opposite would pass too few.
 */
#ifndef HNSWF_TREE_H
#define HNSWF_TREE_H

#include "nodes/pg_list.h"

#include "filter/column.h"
#include "filter/filter.h"
#include "filter/probe.h"
#include "filter/ranges.h"
#include "filter/signature.h"
#include "filter/spellings.h"

/* Deeper expressions are left to the heap, which bounds our recursion. */
#define HNSWF_MAX_DEPTH 64

/* So are wider ones, which would cost more than the heap rows they save. */
#define HNSWF_MAX_ALTERNATIVES 2048

typedef enum HnswfTestKind
{
	HNSWF_TEST_AND, /* with no children, true */
	HNSWF_TEST_OR,	/* with no children, false */
	HNSWF_TEST_KEYS,
	HNSWF_TEST_BITS_SET,
	HNSWF_TEST_BITS_CLEAR,
	HNSWF_TEST_SPELLING,
	HNSWF_TEST_OTHER_SPELLING,
	HNSWF_TEST_RESTRICTED /* its one child, tested last; see filter.h */
} HnswfTestKind;

struct HnswfFilter
{
	HnswfTestKind kind;
	bool exact; /* known to pass only rows that meet its condition */
	int plane;
	int width;
	uint64 bits;	  /* BITS_SET and BITS_CLEAR */
	HnswfKeySet keys; /* KEYS */

	/* Any of the probes may pass a key; or, for many ranges, the lookup. */
	int nprobes;
	HnswfKeyProbe *probes;
	HnswfKeyKernel kernel;
	HnswfKeyLookup *lookup;

	/*
	 * SPELLING passes these.  OTHER_SPELLING passes all but these, and its one
	 * child passes the rows whose hash alone shows them to be none of these.
	 */
	HnswfSpellingSet *spellings;

	List *children;
	const HnswfKeyColumn *column;
	double selectivity;
};

/* The constructors simplify, and may reuse or change their arguments. */
extern HnswfFilter *hnswf_test_constant(bool value);
extern HnswfFilter *hnswf_test_combine(HnswfTestKind kind, List *tests);
extern HnswfFilter *hnswf_test_keys(const HnswfKeyColumn *column,
									HnswfKeySet keys);
extern HnswfFilter *hnswf_test_null(const HnswfKeyColumn *column, bool isnull);
extern HnswfFilter *hnswf_test_term(const HnswfKeyColumn *column,
									HnswfTerm term);
extern HnswfFilter *hnswf_test_superset(const HnswfKeyColumn *column,
										const HnswfSignature *signature);
extern HnswfFilter *hnswf_test_subset(const HnswfKeyColumn *column,
									  const HnswfSignature *signature);
extern HnswfFilter *hnswf_test_restricted(HnswfFilter *child);
extern HnswfFilter *hnswf_test_spelling(const HnswfKeyColumn *column,
										HnswfSpellingSet *spellings);
extern HnswfFilter *hnswf_test_other_spelling(const HnswfKeyColumn *column,
											  HnswfSpellingSet *spellings,
											  HnswfKeySet other_hashes);

static inline HnswfFilter *
hnswf_test_exact_if(HnswfFilter *test, bool exact)
{
	test->exact = exact;
	return test;
}

static inline HnswfFilter *
hnswf_test_both(HnswfFilter *a, HnswfFilter *b)
{
	return hnswf_test_combine(HNSWF_TEST_AND, list_make2(a, b));
}

static inline bool
hnswf_test_is_constant(const HnswfFilter *test, bool value)
{
	return test->kind == (value ? HNSWF_TEST_AND : HNSWF_TEST_OR) &&
		   test->children == NIL;
}

/* Readies a finished tree for hnswf_filter_match. */
extern void hnswf_test_prepare(HnswfFilter *test);

#endif
