/*
 * opclasses.h
 *	  Advice on which operator class a vector column needs.
 */
#ifndef HNSWF_OPCLASSES_H
#define HNSWF_OPCLASSES_H

#include "utils/relcache.h"

/* Raises the error for a first column, of that base type, with a filter's
 * class. */
extern void hnswf_report_no_vector(Relation index, Oid type);

#endif
