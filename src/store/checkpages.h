/*
 * checkpages.h
 *	  Checking that each block is what the pointers to it take it for.
 */
#ifndef HNSWF_CHECKPAGES_H
#define HNSWF_CHECKPAGES_H

#include "store/store.h"

/* Raises an error at the first damage.  Works beside writers. */
extern void hnswf_check_pages(HnswfStore *store);

#endif
