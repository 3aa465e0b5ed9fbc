/*
 * codecache.h
 *	  Private copies of codes, for a build that shared buffers cannot hold.
 */
#ifndef HNSWF_CODECACHE_H
#define HNSWF_CODECACHE_H

#include "storage/fd.h"

#include "store/store.h"

#define HNSWF_NO_FILE (-1)

typedef struct HnswfCodeCache HnswfCodeCache;

/*
 * Copies all codes to a temporary file, if caches of that much memory would
 * often miss shared buffers too.  Otherwise returns HNSWF_NO_FILE.
 */
extern File hnswf_spill_codes(HnswfStore *store, Size memory);

/*
 * From start to end, unlocked reads of codes go through a cache, which is
 * filled from that file or else from the index.  Codes must not change
 * meanwhile.
 */
extern HnswfCodeCache *hnswf_code_cache_start(HnswfStore *store, Size memory,
											  File file);
extern void hnswf_code_cache_end(HnswfCodeCache *cache);

#endif
