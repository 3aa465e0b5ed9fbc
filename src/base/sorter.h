/*
 * sorter.h
 *	  Sorting records by a number, in bounded memory.
 */
#ifndef HNSWF_SORTER_H
#define HNSWF_SORTER_H

typedef struct HnswfSorter HnswfSorter;

/* If "total", records with equal keys come in the order of their bytes. */
extern HnswfSorter *hnswf_sorter_create(Oid key_type, bool total,
										int kilobytes);
extern void hnswf_sorter_put(HnswfSorter *sorter, Datum key, const void *record,
							 Size size);

/* Ends the input. */
extern void hnswf_sorter_sort(HnswfSorter *sorter);

/* NULL after the last.  The record is unaligned, and good until the next. */
extern const void *hnswf_sorter_next(HnswfSorter *sorter, Datum *key);

extern void hnswf_sorter_end(HnswfSorter *sorter);

#endif
