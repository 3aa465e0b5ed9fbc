/*
 * quota.c
 *	  Ending a search that has enough rows, or groups, for a LIMIT above it.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "lib/rbtree.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"

#include "executor/quota.h"
#include "executor/searchplan.h"

typedef struct SeenGroup
{
	RBTNode node;
	NullableDatum *keys;
} SeenGroup;

struct HnswfQuota
{
	int flags;
	List *keys; /* of ExprStates */
	SortSupport comparators;
	MemoryContext context; /* of the groups */

	int64 remaining; /* negative if there is no limit */
	bool past_ties;
	NullableDatum last_distance;
	RBTree *groups;
};

HnswfQuota *
hnswf_quota_create(PlanState *parent, List *keys, List *operators, int flags)
{
	HnswfQuota *quota = palloc0(sizeof(HnswfQuota));
	ListCell *cell;

	quota->flags = flags;
	quota->keys = ExecInitExprList(keys, parent);
	quota->comparators = palloc0(list_length(keys) * sizeof(SortSupportData));
	foreach(cell, keys)
	{
		int i = foreach_current_index(cell);

		quota->comparators[i].ssup_cxt = CurrentMemoryContext;
		quota->comparators[i].ssup_collation = exprCollation(lfirst(cell));
		PrepareSortSupportFromOrderingOp(list_nth_oid(operators, i),
										 &quota->comparators[i]);
	}
	quota->context = AllocSetContextCreate(CurrentMemoryContext, "hnswf groups",
										   ALLOCSET_DEFAULT_SIZES);
	return quota;
}

static int
compare_groups(const RBTNode *a, const RBTNode *b, void *arg)
{
	const HnswfQuota *quota = arg;
	const NullableDatum *left = ((const SeenGroup *) a)->keys;
	const NullableDatum *right = ((const SeenGroup *) b)->keys;
	int order = 0;

	for (int i = 0; order == 0 && i < list_length(quota->keys); i++)
		order =
			ApplySortComparator(left[i].value, left[i].isnull, right[i].value,
								right[i].isnull, &quota->comparators[i]);
	return order;
}

static void
keep_group(RBTNode *existing, const RBTNode *found, void *arg)
{
}

static RBTNode *
allocate_group(void *arg)
{
	return MemoryContextAlloc(((HnswfQuota *) arg)->context, sizeof(SeenGroup));
}

void
hnswf_quota_reset(HnswfQuota *quota, int64 count)
{
	MemoryContext caller = MemoryContextSwitchTo(quota->context);

	MemoryContextReset(quota->context);
	quota->groups = rbt_create(sizeof(SeenGroup), compare_groups, keep_group,
							   allocate_group, NULL, quota);
	quota->remaining = count;
	quota->past_ties = count == 0 || !(quota->flags & HNSWF_PLAN_QUOTA_TIES);
	MemoryContextSwitchTo(caller);
}

bool
hnswf_quota_is_met(const HnswfQuota *quota)
{
	return quota->remaining == 0 && quota->past_ties;
}

/* Moves a new group's keys out of the row, into the current context. */
static void
copy_keys(const HnswfQuota *quota, SeenGroup *group)
{
	Size size = list_length(quota->keys) * sizeof(NullableDatum);
	ListCell *cell;

	group->keys = memcpy(palloc(size), group->keys, size);
	foreach(cell, quota->keys)
	{
		NullableDatum *key = &group->keys[foreach_current_index(cell)];
		int16 length;
		bool by_value;

		get_typlenbyval(exprType((Node *) lfirst_node(ExprState, cell)->expr),
						&length, &by_value);
		if (!key->isnull)
			key->value = datumCopy(key->value, by_value, length);
	}
}

static bool
starts_group(HnswfQuota *quota, ExprContext *econtext)
{
	MemoryContext caller =
		MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	SeenGroup row = {
		.keys = palloc(list_length(quota->keys) * sizeof(NullableDatum))};
	SeenGroup *group;
	bool is_new;
	ListCell *cell;

	foreach(cell, quota->keys)
	{
		NullableDatum *key = &row.keys[foreach_current_index(cell)];

		key->value = ExecEvalExpr(lfirst(cell), econtext, &key->isnull);
	}
	group = (SeenGroup *) rbt_insert(quota->groups, &row.node, &is_new);
	MemoryContextSwitchTo(quota->context);
	if (is_new)
		copy_keys(quota, group);
	MemoryContextSwitchTo(caller);
	return is_new;
}

static bool
is_same_distance(NullableDatum a, NullableDatum b)
{
	if (a.isnull || b.isnull)
		return a.isnull && b.isnull;
	return float8_eq(DatumGetFloat8(a.value), DatumGetFloat8(b.value));
}

bool
hnswf_quota_admits(HnswfQuota *quota, ExprContext *econtext)
{
	TupleTableSlot *row = econtext->ecxt_scantuple;
	NullableDatum distance;

	distance.value =
		slot_getattr(row, row->tts_tupleDescriptor->natts, &distance.isnull);
	if (quota->remaining == 0)
	{
		quota->past_ties = !is_same_distance(distance, quota->last_distance);
		return !quota->past_ties;
	}

	/* More rows than are needed never do harm. */
	if ((distance.isnull && (quota->flags & HNSWF_PLAN_QUOTA_UNLESS_NULL)) ||
		MemoryContextMemAllocated(quota->context, false) >
			(Size) work_mem * 1024)
		quota->remaining = -1;
	if (quota->remaining > 0 &&
		(quota->keys == NIL || starts_group(quota, econtext)))
		quota->remaining--;
	quota->last_distance = distance;
	return true;
}
