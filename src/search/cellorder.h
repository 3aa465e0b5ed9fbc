/*
 * cellorder.h
 *	  The cells of an index, nearest to a query first.
 */
#ifndef HNSWF_CELLORDER_H
#define HNSWF_CELLORDER_H

#include "graph/queue.h"
#include "store/store.h"

#define HNSWF_CELL_BANDS 4

typedef struct HnswfCellOrder
{
	uint32 ncells;
	float *ranks; /* of cell n at n - 1 */

	uint32 *cells; /* in order, as far as it is known */
	uint32 nordered;

	HnswfQueue sample;
	int nbands; /* that are in order */
	uint32 band_starts[HNSWF_CELL_BANDS];
	uint32 *band;
} HnswfCellOrder;

/* Ranks the directory.  Allocates in the current context. */
extern HnswfCellOrder *hnswf_cell_order(HnswfStore *store,
										const HnswfQuery *query);
extern void hnswf_cell_order_free(HnswfCellOrder *order);

/* From a position on, leaves out the cells whose rank has been set to NaN. */
extern void hnswf_drop_cells(HnswfCellOrder *order, uint32 position);

/* For hnswf_nth_cell(). */
extern bool hnswf_order_more_cells(HnswfCellOrder *order);

/*
 * The cell at a position, counted from 0, or 0 beyond the last.  The order is
 * close but not exact, and leaves out cells whose rank is not a number.
 */
static inline uint32
hnswf_nth_cell(HnswfCellOrder *order, uint32 position)
{
	while (unlikely(position >= order->nordered))
		if (!hnswf_order_more_cells(order))
			return 0;
	return order->cells[position];
}

#endif
