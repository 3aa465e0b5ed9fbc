/*
 * heapahead.h
 *	  Reading the table's blocks for many candidates at once.
 */
#ifndef HNSWF_HEAPAHEAD_H
#define HNSWF_HEAPAHEAD_H

#include "access/genam.h"

/*
 * Reads the rows' blocks, and then those of any vectors that are stored out of
 * line.  It runs no user's code.
 */
extern void hnswf_read_rows_ahead(IndexScanDesc scan,
								  const ItemPointerData *tids, int n);

#endif
