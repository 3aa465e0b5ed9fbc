/*
 * linkoption.h
 *	  Finding the columns that the option link_columns names.
 */
#ifndef HNSWF_LINKOPTION_H
#define HNSWF_LINKOPTION_H

#include "access/attnum.h"
#include "utils/relcache.h"

extern void hnswf_link_option_init(void);

/* Writes their attribute numbers in the index, and returns how many. */
extern int hnswf_link_columns(Relation index, AttrNumber *attnos);

#endif
