/*
 * limit.h
 *	  Turning a threshold on a score into a limit for the scan.
 */
#ifndef HNSWF_LIMIT_H
#define HNSWF_LIMIT_H

#include "access/skey.h"
#include "nodes/execnodes.h"

#include "am/control.h"
#include "executor/searchplan.h"

/* The threshold's list, with ExprStates in place of its expressions. */
extern List *hnswf_init_threshold(List *threshold, PlanState *parent);

/* Narrows the limit by such a list. */
extern void hnswf_apply_threshold(List *states, const ScanKeyData *key,
								  ExprContext *econtext,
								  HnswfDistanceLimit *limit);

/* Of a float, a numeric or an integer; NaN for any other type. */
extern double hnswf_number_as_double(Datum value, Oid type);

#endif
