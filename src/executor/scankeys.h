/*
 * scankeys.h
 *	  What the search node does to its Index Scan's keys.
 */
#ifndef HNSWF_SCANKEYS_H
#define HNSWF_SCANKEYS_H

#include "nodes/execnodes.h"

/* With a hashed SubPlan's id, the name of the InitPlan that copies it. */
#define HNSWF_COPY_PREFIX "Keys of SubPlan "

/* The keys that the node computes, in place of the Index Scan. */
typedef struct HnswfTakenKeys
{
	IndexScanState *scan;
	List *keys;
	List *awaited; /* the Params of subqueries that have yet to run */
	ExprContext *econtext;
} HnswfTakenKeys;

/*
 * Gives each key its HNSWF_SK_* flags from the list.  "key_lists" has an
 * HnswfKeyList for each key with HNSWF_SK_JOIN.
 */
extern HnswfTakenKeys hnswf_flag_scan_keys(IndexScanState *scan, List *flags,
										   List *key_lists);

/* Must precede each rescan of the Index Scan. */
extern void hnswf_compute_taken_keys(HnswfTakenKeys *taken);

/* Has the Filter run a subquery whose value the keys lacked? */
extern bool hnswf_values_have_arrived(const HnswfTakenKeys *taken);

/* Makes all such values ready for hnswf_compute_taken_keys. */
extern void hnswf_fetch_arrived_values(const HnswfTakenKeys *taken);

/* The id of the SubPlan that an InitPlan is a copy of, or 0. */
extern int hnswf_copied_subplan(const SubPlan *initplan);

#endif
