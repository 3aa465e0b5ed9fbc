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
#include "filter/inlineset.h"
#include "filter/keycheck.h"
#include "filter/ranges.h"
#include "filter/signature.h"

/* Deeper expressions are left to the heap, which bounds our recursion. */
#define HNSWF_MAX_DEPTH 64

/* So are wider ones, which would cost more than the heap rows they save. */
#define HNSWF_MAX_ALTERNATIVES 2048

typedef enum HnswfFilterKind
{
	HNSWF_FILTER_AND, /* with no children, true */
	HNSWF_FILTER_OR,  /* with no children, false */
	HNSWF_FILTER_KEYS,
	HNSWF_FILTER_BITS_SET,
	HNSWF_FILTER_BITS_CLEAR,
	HNSWF_FILTER_BITS_EQUAL,
	HNSWF_FILTER_INLINE_IN,
	HNSWF_FILTER_INLINE_NOT_IN,
	HNSWF_FILTER_RESTRICTED /* like AND, but tested last; see filter.h */
} HnswfFilterKind;

struct HnswfFilter
{
	HnswfFilterKind kind;
	bool exact;		/* known to pass only rows that meet its condition */
	bool reads_all; /* its planes, even once no slot is left to test */
	int plane;
	int width;		  /* of the plane; 0 if this is no test on one */
	uint64 bits;	  /* BITS_SET, BITS_CLEAR and BITS_EQUAL */
	uint64 value;	  /* BITS_EQUAL: what those bits must be */
	HnswfKeySet keys; /* KEYS */

	/* Any of the checks may pass a key; or, for many ranges, the lookup. */
	int nchecks;
	HnswfKeyCheck *checks;
	HnswfKeyKernel kernel;
	HnswfKeyLookup *lookup;

	/*
	 * INLINE_IN passes these.  INLINE_NOT_IN passes all but these, and its one
	 * child passes the rows whose hash alone shows them to be none of these.
	 */
	HnswfInlineSet *inlined;

	List *children;
	const HnswfKeyColumn *column;
	double selectivity;
};

/* The constructors simplify, and may reuse or change their arguments. */
extern HnswfFilter *hnswf_filter_constant(bool value);
extern HnswfFilter *hnswf_filter_combine(HnswfFilterKind kind, List *tests);
extern HnswfFilter *hnswf_filter_keys(const HnswfKeyColumn *column,
									  HnswfKeySet keys);
extern HnswfFilter *hnswf_filter_null(const HnswfKeyColumn *column,
									  bool isnull);
extern HnswfFilter *hnswf_filter_term(const HnswfKeyColumn *column,
									  HnswfTerm term);
extern HnswfFilter *hnswf_filter_superset(const HnswfKeyColumn *column,
										  const HnswfSignature *signature);
extern HnswfFilter *hnswf_filter_subset(const HnswfKeyColumn *column,
										const HnswfSignature *signature);
extern HnswfFilter *hnswf_filter_inline_start(const HnswfKeyColumn *column,
											  HnswfInlineValue start,
											  int bytes);

/* "guard" is the exact policy, or NULL if earlier tests have decided that. */
extern HnswfFilter *hnswf_filter_restricted(HnswfFilter *guard,
											HnswfFilter *child);
extern HnswfFilter *hnswf_filter_inline_in(const HnswfKeyColumn *column,
										   HnswfInlineSet *values);
extern HnswfFilter *hnswf_filter_inline_not_in(const HnswfKeyColumn *column,
											   HnswfInlineSet *values,
											   HnswfKeySet other_hashes);

static inline HnswfFilter *
hnswf_filter_exact_if(HnswfFilter *test, bool exact)
{
	test->exact = exact;
	return test;
}

static inline HnswfFilter *
hnswf_filter_both(HnswfFilter *a, HnswfFilter *b)
{
	return hnswf_filter_combine(HNSWF_FILTER_AND, list_make2(a, b));
}

static inline bool
hnswf_filter_is_constant(const HnswfFilter *test, bool value)
{
	return test->kind == (value ? HNSWF_FILTER_AND : HNSWF_FILTER_OR) &&
		   test->children == NIL;
}

/* Readies a finished tree for hnswf_filter_match. */
extern void hnswf_filter_prepare(HnswfFilter *test);

#endif
