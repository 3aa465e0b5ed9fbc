/*
 * heaprow.h
 *	  Reading a candidate's row, and its true distance, from the table.
 */
#ifndef HNSWF_HEAPROW_H
#define HNSWF_HEAPROW_H

#include "access/genam.h"

#include "am/control.h"

typedef struct HnswfHeapReader HnswfHeapReader;

/* Allocates in the current context, now and later. */
extern HnswfHeapReader *hnswf_heap_reader_create(IndexScanDesc scan);
extern void hnswf_heap_reader_end(HnswfHeapReader *reader);

/*
 * Whether a TID can be fetched from the table.  The table is known to have
 * "*nblocks" blocks, and is measured anew if that is not enough.
 */
extern bool hnswf_tid_is_possible(Relation heap, ItemPointerData tid,
								  BlockNumber *nblocks);

/* Raises an error for a TID that only a damaged index could hold. */
extern void hnswf_check_tid(HnswfHeapReader *reader, ItemPointerData tid);

/* Detoasts the scan's query vector, in the current context, and returns it. */
extern Datum hnswf_heap_reader_set_query(HnswfHeapReader *reader);

/* Reads together the blocks that these rows' distances will need. */
extern void hnswf_heap_reader_expect(HnswfHeapReader *reader,
									 const ItemPointerData *tids, int n);

/* False if the row is invisible or the control rejects it. */
extern bool hnswf_row_is_accepted(HnswfHeapReader *reader, ItemPointerData tid,
								  const HnswfScanControl *control);

/* The same, and applies the ORDER BY operator to an accepted row's vector. */
extern bool hnswf_row_distance(HnswfHeapReader *reader, ItemPointerData tid,
							   const HnswfScanControl *control,
							   double *distance);

#endif
