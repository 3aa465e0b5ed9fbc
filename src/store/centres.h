/*
 * centres.h
 *	  The pages of the centres, which are numbered from 0 and never change.
 */
#ifndef HNSWF_STORE_CENTRES_H
#define HNSWF_STORE_CENTRES_H

#include "store/store.h"

/* Its first block; 0 if there is no such centre. */
static inline BlockNumber
hnswf_centre_block(const HnswfStore *store, int number)
{
	return number == 0 ? store->meta.centre
					   : store->meta.later_centres[number - 1];
}

/* As of the last refresh. */
extern int hnswf_centre_count(const HnswfStore *store);

extern int hnswf_centre_pages(const HnswfMeta *meta);

/* Newly allocated. */
extern float *hnswf_read_centre(HnswfStore *store, int number);

/*
 * Makes its pages, which the caller has yet to publish, under the growth lock.
 */
extern void hnswf_write_centre(HnswfStore *store, int number,
							   const float *centre);

#endif
