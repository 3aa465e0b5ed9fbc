/*
 * cellorder.h
 *	  The cells of an index, nearest to a query first.
 */
#ifndef HNSWF_CELLORDER_H
#define HNSWF_CELLORDER_H

#include "store/store.h"

typedef struct HnswfCellOrder HnswfCellOrder;

/* Ranks the directory.  Allocates in the current context. */
extern HnswfCellOrder *hnswf_cell_order(HnswfStore *store,
										const HnswfQuery *query);
extern void hnswf_cell_order_free(HnswfCellOrder *order);

/*
 * The cell at a position, counted from 0, or 0 beyond the last.  The order is
 * close but not exact, and leaves out cells whose rank is not a number.
 */
extern uint32 hnswf_nth_cell(HnswfCellOrder *order, uint32 position);

#endif
