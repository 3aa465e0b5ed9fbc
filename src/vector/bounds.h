/*
 * bounds.h
 *	  Certain lower bounds for many codes at once.
 */
#ifndef HNSWF_BOUNDS_H
#define HNSWF_BOUNDS_H

#include "vector/code.h"

/* Turns estimates into certain lower bounds, in code units.  Never NaN. */
extern void hnswf_bound_each(const HnswfQuery *query,
							 const HnswfCode *const *codes, int n,
							 float *estimates);

/*
 * True only if the operator's result exceeds the limit for each of n > 0 codes.
 * It takes one margin for them all, so it may be false even then.
 */
extern bool hnswf_all_are_beyond(const HnswfQuery *query,
								 const HnswfCode *const *codes, int n,
								 const float *estimates, double limit);

#endif
