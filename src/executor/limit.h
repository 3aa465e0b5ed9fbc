/*
 * limit.h
 *	  Turning a threshold on the distance into a limit for the scan.
 */
#ifndef HNSWF_LIMIT_H
#define HNSWF_LIMIT_H

#include "access/skey.h"
#include "nodes/execnodes.h"

#include "am/control.h"

/* Narrows the limit by a threshold, given the ExprStates of its list. */
extern void hnswf_apply_threshold(List *states, const ScanKeyData *key,
								  ExprContext *econtext,
								  HnswfDistanceLimit *limit);

#endif
