/*
 * directory.h
 *	  Adding cells, and what the directory says about them.
 */
#ifndef HNSWF_DIRECTORY_H
#define HNSWF_DIRECTORY_H

#include "store/store.h"

/* The caller holds the growth lock.  Refreshes the store. */
extern uint32 hnswf_add_cell(HnswfStore *store, int capacity,
							 const HnswfCode *centroid, float spread);

extern void hnswf_set_centroid(HnswfStore *store, uint32 cell,
							   const HnswfCode *centroid, float spread);

/* Writes only if that is a change.  The caller holds the cell's lock. */
extern void hnswf_set_fill(HnswfStore *store, uint32 cell, uint32 fill);

/* These take no lock. */
extern HnswfCellEntry hnswf_unlocked_entry(HnswfStore *store, uint32 cell);

/* The mean squared distance of the cell's rows from their centre. */
extern float hnswf_cell_norm2(HnswfStore *store, uint32 cell);
extern float hnswf_rank_cell(HnswfStore *store, const HnswfQuery *query,
							 uint32 cell);

/* Writes the rank of cell n at ranks[n - 1], for all cells. */
extern void hnswf_rank_cells(HnswfStore *store, const HnswfQuery *query,
							 float *ranks);

#endif
