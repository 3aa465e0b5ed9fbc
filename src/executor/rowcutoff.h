/*
 * rowcutoff.h
 *	  Keeping rows out of a bounded sort that would discard them.
 */
#ifndef HNSWF_ROWCUTOFF_H
#define HNSWF_ROWCUTOFF_H

#include "nodes/execnodes.h"
#include "nodes/plannodes.h"

typedef struct HnswfRowCutoff HnswfRowCutoff;

extern HnswfRowCutoff *hnswf_cutoff_create(EState *estate, TupleDesc columns,
										   const Sort *keys);

/* For a new sort, which keeps so many rows. */
extern void hnswf_cutoff_reset(HnswfRowCutoff *cutoff, int64 bound);

/* False only if that many rows, of those admitted, are no greater. */
extern bool hnswf_cutoff_admits(HnswfRowCutoff *cutoff, TupleTableSlot *row);

#endif
