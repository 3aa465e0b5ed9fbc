/*
 * calibrate.h
 *	  Measuring how much effort each strategy needs on this index's data.
 */
#ifndef HNSWF_CALIBRATE_H
#define HNSWF_CALIBRATE_H

#include "store/store.h"

/*
 * "rows" counts the live rows that have codes, and "freed" the slots that were
 * just emptied, which new rows are likely to fill.  Writes the metapage.
 */
extern void hnswf_calibrate(HnswfStore *store, double rows, double freed);

extern bool hnswf_calibration_is_stale(const HnswfMeta *meta, double rows);

#endif
