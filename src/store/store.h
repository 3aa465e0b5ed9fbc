/*
 * store.h
 *	  A handle on one index, for one scan, insert, build or vacuum.
 */
#ifndef HNSWF_STORE_H
#define HNSWF_STORE_H

#include "miscadmin.h"
#include "storage/buf_internals.h"
#include "utils/rel.h"

#include "store/layout.h"

/* Tallies for the cost model and for reports. */
typedef struct HnswfWork
{
	int64 distances;
	int64 lists;
	int64 cells;
} HnswfWork;

typedef struct HnswfCodeCache HnswfCodeCache;

typedef struct HnswfStore
{
	Relation index;
	bool building; /* changes are logged later, as whole pages */
	HnswfWork work;

	/* As of the last refresh.  Cells added since are out of sight. */
	HnswfMeta meta;
	const HnswfLayout *layout;
	const HnswfCodec *codec; /* NULL until the dimensions are known */
	const HnswfCell *cells;	 /* by cell number */
	const BlockNumber *directory;

	HnswfCodeCache *code_cache; /* only while a large build links its nodes */

	/* For peek.h. */
	bool unpinned;
	BufferTag tag;
	uint32 map_offset;
	char *scratch;
} HnswfStore;

/* Allocates in the current context.  Reads nothing before a refresh. */
extern HnswfStore *hnswf_store_create(Relation index);

/* Rereads the metapage.  No buffer lock may be held. */
extern void hnswf_store_refresh(HnswfStore *store);

extern HnswfStore *hnswf_store_open(Relation index);
extern void hnswf_store_close(HnswfStore *store);

/* Must be called when an index's file is emptied. */
extern void hnswf_store_forget(Oid index);

/* The share of the index that cannot be in shared buffers at any one time. */
static inline double
hnswf_cold_share(const HnswfStore *store)
{
	return Max(1 - (double) NBuffers / store->meta.next_block, 0);
}

/* Links are hints, and may be garbage: check each before following it. */
static inline bool
hnswf_node_exists(const HnswfStore *store, HnswfNode node)
{
	uint32 cell = hnswf_node_cell(node);

	/* Cell 0 has no slots. */
	return hnswf_node_slot(node) <
		   store->cells[cell <= store->meta.ncells ? cell : 0].capacity;
}

static inline HnswfPlace
hnswf_entry_place(const HnswfStore *store, uint32 cell)
{
	const HnswfLayout *layout = store->layout;

	return hnswf_place(store->directory[(cell - 1) / layout->entries_per_page],
					   layout->entries_at + (cell - 1) %
												layout->entries_per_page *
												layout->entry_size,
					   HNSWF_PAGE_DIRECTORY);
}

#endif
