/*
 * threshold.h
 *	  Clauses that put an upper bound on the distance.
 */
#ifndef HNSWF_THRESHOLD_H
#define HNSWF_THRESHOLD_H

#include "access/skey.h"
#include "nodes/execnodes.h"
#include "nodes/pathnodes.h"

/*
 * If the clause bounds the distance that orders the path, a list of expressions
 * for hnswf_threshold_distance; else NIL.
 */
extern List *hnswf_match_threshold(IndexPath *path, Expr *clause);

/*
 * The greatest distance from the order-by key that passes the clause; NaN if
 * there is none.  Takes the ExprStates of the list above.
 */
extern double hnswf_threshold_distance(List *states, const ScanKeyData *key,
									   ExprContext *econtext);

/* Does a NaN distance pass the clause? */
extern bool hnswf_threshold_passes_nan(List *states);

#endif
