/*
 * recentre.h
 *	  Noticing that rows lie far from every centre, and adding one for them.
 */
#ifndef HNSWF_RECENTRE_H
#define HNSWF_RECENTRE_H

#include "graph/link.h"

/*
 * The linker has just searched layer 0 for a row with this vector.  If this
 * returns true, the store was refreshed and the row must be encoded again.  No
 * buffer lock may be held.  Both functions allocate in the current context.
 */
extern bool hnswf_add_centre_if_due(HnswfLinker *linker, const float *vector);

/* Would a build give many of the stored rows much better codes? */
extern bool hnswf_codes_are_imprecise(HnswfStore *store);

#endif
