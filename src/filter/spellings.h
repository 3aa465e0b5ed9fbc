/*
 * spellings.h
 *	  A set of spellings.
 */
#ifndef HNSWF_SPELLINGS_H
#define HNSWF_SPELLINGS_H

#include "port/pg_bitutils.h"

#include "filter/scalar.h"

typedef struct HnswfSpellingSet HnswfSpellingSet;

extern HnswfSpellingSet *hnswf_spellings_create(int room);
extern void hnswf_spellings_add(HnswfSpellingSet *set, HnswfSpelling spelling);
extern bool hnswf_spellings_contain(const HnswfSpellingSet *set,
									HnswfSpelling spelling);

static inline bool
hnswf_spellings_are_few(uint64 wanted)
{
	return wanted == 0 || pg_popcount64(wanted) <= 16;
}

/*
 * Which of the spellings that "wanted" names, of 64 in a row, are members?  If
 * they are few, the others are not read.
 */
extern uint64 hnswf_spellings_among(const HnswfSpellingSet *set,
									const uint64 *heads, const uint64 *tails,
									uint64 wanted);

#endif
