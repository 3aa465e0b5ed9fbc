/*
 * quota.h
 *	  Ending a search that has enough rows, or groups, for a LIMIT above it.
 *
 * The best n groups are the first n to occur in order of distance, and the
 * first row of each is its best.  The plan above groups and sorts as it would
 * have.
 */
#ifndef HNSWF_QUOTA_H
#define HNSWF_QUOTA_H

#include "nodes/execnodes.h"

typedef struct HnswfQuota HnswfQuota;

/* With no keys, each row counts.  "flags" are HNSWF_PLAN_*. */
extern HnswfQuota *hnswf_quota_create(PlanState *parent, List *keys,
									  List *operators, int flags);

/* A negative count stands for no limit. */
extern void hnswf_quota_reset(HnswfQuota *quota, int64 count);

/* The remaining rows will come in any order, so it will never be met. */
extern void hnswf_quota_lose_order(HnswfQuota *quota);

extern bool hnswf_quota_is_met(const HnswfQuota *quota);

/* Counts the context's scan tuple.  False if the query has no use for it. */
extern bool hnswf_quota_admits(HnswfQuota *quota, ExprContext *econtext);

#endif
