/*
 * filter.h
 *	  Scan keys compiled to integer tests on planes.
 *
 * A filter never rejects a matching row, but may pass others: the executor
 * rechecks every row.
 */
#ifndef HNSWF_FILTER_H
#define HNSWF_FILTER_H

#include "access/skey.h"

#include "base/plane.h"
#include "base/slotmask.h"
#include "filter/key.h"

typedef struct HnswfFilter HnswfFilter;

/*
 * Returns one plane of a cell: HNSWF_MAX_SLOTS keys, valid until the next
 * call.  They may be arbitrary bytes, and may change while being read.
 */
typedef const void *(*HnswfPlaneReader)(void *arg, int plane);

/*
 * Flags of a scan key under row security.
 *
 * A restricted key stands for a condition that is not leakproof.  Nothing that
 * a user can count may depend on whether hidden rows meet it.  So it is tested
 * only if the policy keys, which must be the whole policy, turn out to pass
 * nothing but visible rows; its result for any other row changes no read; and
 * it has no say in estimates, digests or subgraphs.
 */
#define HNSWF_SK_POLICY 0x00010000
#define HNSWF_SK_RESTRICTED 0x00020000

/* An error in computing one of the key's values must be caught. */
#define HNSWF_SK_MAY_FAIL 0x00040000

/* The search node supplies the key's last value, from a joined table. */
#define HNSWF_SK_JOIN 0x00080000

/* Allocates in the current context.  NULL if every row passes. */
extern HnswfFilter *hnswf_filter_compile(const HnswfKeySchema *schema,
										 const ScanKeyData *keys, int nkeys);

/* Passes the rows that have this key in a plane of that width.  One chunk. */
extern HnswfFilter *hnswf_filter_one_key(int plane, int width, uint64 key);

extern bool hnswf_filter_rejects_all(const HnswfFilter *filter);

/* Removes the failing slots from the mask.  Cheaper for a sparse mask. */
extern void hnswf_filter_match(const HnswfFilter *filter, HnswfPlaneReader read,
							   void *arg, HnswfSlotMask *mask);

/* Does this one slot pass?  Reads only its keys. */
extern bool hnswf_filter_passes(const HnswfFilter *filter,
								HnswfPlaneReader read, void *arg, int slot);

/* Up to "max" planes worth prefetching, in the order they will be read. */
extern int hnswf_filter_planes(const HnswfFilter *filter, int *planes, int max);

/* A digest of all the keys that a passing row can have in this plane. */
extern HnswfDigest hnswf_filter_digest(const HnswfFilter *filter, int plane);

/*
 * Do all passing rows have one and the same key in this plane?  If so, also
 * gives what hnswf_filter_selectivity() estimated for that key alone.
 */
extern bool hnswf_filter_fixes_plane(const HnswfFilter *filter, int plane,
									 uint64 *key, double *selectivity);

/*
 * The fraction of the index's rows expected to pass, from pg_statistic.  Also
 * puts the most selective tests first.
 */
extern double hnswf_filter_selectivity(HnswfFilter *filter, Relation index);

#endif
