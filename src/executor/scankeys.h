/*
 * scankeys.h
 *	  What the search node does to its Index Scan's keys.
 */
#ifndef HNSWF_SCANKEYS_H
#define HNSWF_SCANKEYS_H

#include "nodes/execnodes.h"

/* The keys with HNSWF_SK_MAY_FAIL, which the Index Scan no longer computes. */
typedef struct HnswfFallibleKeys
{
	List *keys;
	ExprContext *econtext;
} HnswfFallibleKeys;

/* Gives each key its HNSWF_SK_* flags from the list. */
extern HnswfFallibleKeys hnswf_flag_scan_keys(IndexScanState *scan,
											  List *flags);

/* Must precede each rescan of the Index Scan. */
extern void hnswf_compute_fallible_keys(HnswfFallibleKeys *fallible);

#endif
