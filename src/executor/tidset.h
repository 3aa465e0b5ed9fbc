/*
 * tidset.h
 *	  A set of heap TIDs that is quick to test.
 */
#ifndef HNSWF_TIDSET_H
#define HNSWF_TIDSET_H

#include "nodes/tidbitmap.h"
#include "utils/relcache.h"

/*
 * Each row of the table has a bit.  Where a page has more rows than expected,
 * or the table more than fit in memory, rows share bits: the set may seem to
 * hold more than it does, never less.
 */
typedef struct HnswfTidSet
{
	uint64 rows_per_page;
	uint64 mask; /* one less than the number of bits in each array */
	uint64 *rows;
	uint64 *pages; /* wholly in the set; NULL if none is */
} HnswfTidSet;

/* Allocates in the current context, within work_mem. */
extern void hnswf_tidset_fill(HnswfTidSet *set, TIDBitmap *bitmap,
							  Relation table);
extern void hnswf_tidset_free(HnswfTidSet *set);

static inline bool
hnswf_tidset_test(const HnswfTidSet *set, const uint64 *bits, uint64 position)
{
	position &= set->mask;
	return (bits[position / 64] >> (position % 64)) & 1;
}

static inline bool
hnswf_tidset_contains(const HnswfTidSet *set, const ItemPointerData *tid)
{
	uint64 block = ItemPointerGetBlockNumberNoCheck(tid);

	return hnswf_tidset_test(set, set->rows,
							 block * set->rows_per_page +
								 ItemPointerGetOffsetNumberNoCheck(tid)) ||
		   (set->pages && hnswf_tidset_test(set, set->pages, block));
}

#endif
