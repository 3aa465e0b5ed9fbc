/*
 * tidset.c
 *	  A set of heap TIDs that is quick to test.
 *
 * A TIDBitmap can only be iterated over, and a search tests many more TIDs than
 * the bitmap holds.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "executor/tidset.h"

static void
add_position(const HnswfTidSet *set, uint64 **bits, uint64 position)
{
	if (*bits == NULL)
		*bits = palloc0((set->mask + 1) / BITS_PER_BYTE);
	position &= set->mask;
	(*bits)[position / 64] |= UINT64CONST(1) << (position % 64);
}

/* Twice the average, to allow for short rows and dead line pointers. */
static uint64
expected_rows_per_page(Relation table)
{
	Form_pg_class class = table->rd_rel;

	if (class->relpages <= 0 || class->reltuples <= 0)
		return MaxHeapTuplesPerPage;
	return (uint64) Min(2 * class->reltuples / class->relpages + 1,
						MaxHeapTuplesPerPage);
}

static void
size_set(HnswfTidSet *set, Relation table)
{
	uint64 bytes = Min((uint64) work_mem * 1024, MaxAllocSize) / 2;
	uint64 bits;

	/* If odd, it spreads the pages that wrap around. */
	set->rows_per_page = expected_rows_per_page(table) | 1;
	bits = pg_nextpower2_64(
		RelationGetNumberOfBlocks(table) * set->rows_per_page + 64);
	set->mask = Min(bits, pg_prevpower2_64(bytes * BITS_PER_BYTE)) - 1;
	set->rows = palloc0((set->mask + 1) / BITS_PER_BYTE);
	set->pages = NULL;
}

void
hnswf_tidset_fill(HnswfTidSet *set, TIDBitmap *bitmap, Relation table)
{
	HnswfBitmapIterator *iterator = hnswf_bitmap_begin(bitmap);
	OffsetNumber offsets[MaxHeapTuplesPerPage];
	BlockNumber block;
	int count;

	size_set(set, table);
	while (hnswf_bitmap_next(iterator, &block, offsets, &count))
	{
		CHECK_FOR_INTERRUPTS();
		if (count < 0)
			add_position(set, &set->pages, block);
		for (int i = 0; i < count; i++)
			add_position(set, &set->rows,
						 block * set->rows_per_page + offsets[i]);
	}
	hnswf_bitmap_end(iterator);
}

void
hnswf_tidset_free(HnswfTidSet *set)
{
	if (set->rows)
		pfree(set->rows);
	if (set->pages)
		pfree(set->pages);
	set->rows = set->pages = NULL;
}
