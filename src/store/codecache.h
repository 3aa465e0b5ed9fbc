/*
 * codecache.h
 *	  Private copies of codes, for a build that shared buffers cannot hold.
 */
#ifndef HNSWF_CODECACHE_H
#define HNSWF_CODECACHE_H

#include "storage/fd.h"

#include "store/store.h"

#define HNSWF_NO_FILE (-1)

/*
 * Copies all codes to a temporary file, if caches of that much memory would
 * often miss shared buffers too.  Otherwise returns HNSWF_NO_FILE.
 */
extern File hnswf_spill_codes(HnswfStore *store, Size memory);

/*
 * From start to end, peeks at codes go through a cache, which is filled from
 * that file or else from the index.  Codes must not change meanwhile.
 */
extern void hnswf_code_cache_start(HnswfStore *store, Size memory, File file);
extern void hnswf_code_cache_end(HnswfStore *store);

/* The first gives NULL on a miss.  Both are good until the second is called. */
extern const HnswfCode *hnswf_find_cached_code(HnswfStore *store,
											   HnswfNode node);
extern const HnswfCode *hnswf_cached_code(HnswfStore *store, HnswfNode node);

/* Returns false on a miss. */
extern bool hnswf_prefetch_cached_code(const HnswfStore *store, HnswfNode node);

#endif
