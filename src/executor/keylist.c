/*
 * keylist.c
 *	  The keys of a joined table, as an array for the index to test.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "executor/keylist.h"

HnswfKeyList *
hnswf_key_list(PlanState *source, int delay)
{
	HnswfKeyList *list = palloc(sizeof(HnswfKeyList));

	*list = (HnswfKeyList){source, delay, .keys.unknown = true};
	list->context = AllocSetContextCreate(CurrentMemoryContext, "hnswf keys",
										  ALLOCSET_DEFAULT_SIZES);
	return list;
}

static void
collect(HnswfKeyList *list)
{
	Oid type = TupleDescAttr(ExecGetResultType(list->source), 0)->atttypid;
	ArrayBuildState *array = initArrayResult(type, list->context, false);

	/* The array and the compiled filter each take as much again. */
	Size memory = Min((Size) work_mem * 1024, MaxAllocSize) / 3;

	for (;;)
	{
		TupleTableSlot *row = ExecProcNode(list->source);
		bool isnull;
		Datum key;

		if (TupIsNull(row))
			break;
		key = slot_getattr(row, 1, &isnull);
		if (!isnull)
			accumArrayResult(array, key, false, type, list->context);
		if (MemoryContextMemAllocated(list->context, false) > memory)
		{
			MemoryContextReset(list->context);
			return;
		}
	}
	list->keys =
		(HnswfValue){makeMdArrayResult(array, array->nelems > 0, &array->nelems,
									   (int[]){1}, list->context, false)};
}

void
hnswf_update_key_list(HnswfKeyList *list, int64 returned)
{
	if (list->collected && list->source->chgParam != NULL)
	{
		MemoryContextReset(list->context);
		list->keys = (HnswfValue){.unknown = true};
		list->collected = false;
	}
	if (hnswf_key_list_is_due(list, returned))
	{
		list->collected = true;
		collect(list);
	}
}
