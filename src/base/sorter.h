/*
 * sorter.h
 *	  Sorting records by an integer, in bounded memory.
 */
#ifndef HNSWF_SORTER_H
#define HNSWF_SORTER_H

typedef struct HnswfSorter HnswfSorter;

extern HnswfSorter *hnswf_sorter_create(int kilobytes);
extern void hnswf_sorter_put(HnswfSorter *sorter, int64 key, const void *record,
							 Size size);

/* Ends the input. */
extern void hnswf_sorter_sort(HnswfSorter *sorter);

/* NULL after the last.  The record is unaligned, and good until the next. */
extern const void *hnswf_sorter_next(HnswfSorter *sorter, int64 *key);

extern void hnswf_sorter_end(HnswfSorter *sorter);

#endif
