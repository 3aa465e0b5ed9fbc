/*
 * inlineset.h
 *	  A set of inline values.
 */
#ifndef HNSWF_INLINESET_H
#define HNSWF_INLINESET_H

#include "port/pg_bitutils.h"

#include "filter/scalar.h"

typedef struct HnswfInlineSet HnswfInlineSet;

extern HnswfInlineSet *hnswf_inline_set_create(int room);
extern void hnswf_inline_set_add(HnswfInlineSet *set, HnswfInlineValue value);
extern bool hnswf_inline_set_contains(const HnswfInlineSet *set,
									  HnswfInlineValue value);

static inline bool
hnswf_few_are_wanted(uint64 wanted)
{
	return wanted == 0 || pg_popcount64(wanted) <= 16;
}

/*
 * Which of the values that "wanted" names, of 64 in a row, are members?  If
 * they are few, the others are not read.
 */
extern uint64 hnswf_inline_set_members(const HnswfInlineSet *set,
									   const uint64 *heads, const uint64 *tails,
									   uint64 wanted);

#endif
