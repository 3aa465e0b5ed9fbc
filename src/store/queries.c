/*
 * queries.c
 *	  The owner's query vectors.
 *
 * Their list of pages only grows, and each new set reuses it.
 */
#include "postgres.h"

#include "store/handle.h"
#include "store/meta.h"
#include "store/page.h"
#include "store/queries.h"

static Size
size_of(const HnswfStore *store, int n)
{
	return sizeof(float) *
		   hnswf_vector_floats(store->meta.metric, store->meta.dimensions) * n;
}

/* The page after "last", or after the metapage; 0 at the end. */
static BlockNumber
page_after(HnswfStore *store, BlockNumber last)
{
	return last == HNSWF_META_BLOCK
			   ? store->meta.queries
			   : hnswf_next_block(store, last, HNSWF_PAGE_QUERIES);
}

static BlockNumber
add_page_after(HnswfStore *store, BlockNumber last)
{
	BlockNumber block;

	hnswf_lock_growth(store);
	block = store->meta.next_block;
	hnswf_new_pages(store, block, 1, HNSWF_PAGE_QUERIES);
	store->meta.next_block++;
	hnswf_save_meta(store, next_block);

	if (last != HNSWF_META_BLOCK)
		hnswf_set_next_block(store, last, HNSWF_PAGE_QUERIES, block);
	else
	{
		store->meta.queries = block;
		hnswf_save_meta(store, queries);
	}
	hnswf_unlock_growth(store);
	return block;
}

HnswfQueries
hnswf_read_queries(HnswfStore *store)
{
	HnswfQueries queries = {(int) store->meta.nqueries};
	BlockNumber block = HNSWF_META_BLOCK;
	Size size = size_of(store, queries.n);

	if (store->meta.nqueries > HNSWF_MAX_QUERIES)
		hnswf_corrupted(store, block, "has an impossible number of queries");
	queries.vectors = palloc(size);
	for (Size done = 0; done < size; done += HNSWF_CONTENTS_SIZE)
	{
		block = page_after(store, block);
		hnswf_read(store, hnswf_contents_place(block, HNSWF_PAGE_QUERIES),
				   (char *) queries.vectors + done,
				   Min(size - done, HNSWF_CONTENTS_SIZE));
	}
	return queries;
}

static void
set_count(HnswfStore *store, int n)
{
	store->meta.nqueries = n;
	hnswf_save_meta(store, nqueries);
}

/* A crash on the way leaves no queries, and so the safe default. */
void
hnswf_write_queries(HnswfStore *store, HnswfQueries queries)
{
	BlockNumber block = HNSWF_META_BLOCK;
	Size size = size_of(store, queries.n);

	set_count(store, 0);
	for (Size done = 0; done < size; done += HNSWF_CONTENTS_SIZE)
	{
		BlockNumber next = page_after(store, block);

		block = next != 0 ? next : add_page_after(store, block);
		hnswf_write(store, hnswf_contents_place(block, HNSWF_PAGE_QUERIES),
					(char *) queries.vectors + done,
					Min(size - done, HNSWF_CONTENTS_SIZE));
	}
	set_count(store, queries.n);
}
