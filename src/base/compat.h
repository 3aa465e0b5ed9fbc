/*
 * compat.h
 *	  Every difference between PostgreSQL 15, 16, 17 and 18.
 */
#ifndef HNSWF_COMPAT_H
#define HNSWF_COMPAT_H

#if PG_VERSION_NUM < 150000
#error "hnswf needs PostgreSQL 15 or later"
#endif

/* Values */

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

/* Storage */

#if PG_VERSION_NUM >= 180000
#define hnswf_noreturn pg_noreturn
#else
#define hnswf_noreturn pg_attribute_noreturn()
#endif

/* The read streams of 17 only advise the kernel, by default of one block. */
#define HNSWF_ASYNCHRONOUS_READS (PG_VERSION_NUM >= 180000)

/* The last version whose buffer manager unlocked.h was checked against. */
#define HNSWF_UNLOCKED_READS_AUDITED (PG_VERSION_NUM < 190000)

#if PG_VERSION_NUM >= 160000
#define hnswf_relation_locator(rel) ((rel)->rd_locator)
#define hnswf_init_buffer_tag(tag, rel, block)                                 \
	InitBufferTag(tag, &(rel)->rd_locator, MAIN_FORKNUM, block)
#else
#define hnswf_relation_locator(rel) ((rel)->rd_node)
#define hnswf_init_buffer_tag(tag, rel, block)                                 \
	INIT_BUFFERTAG(*(tag), (rel)->rd_node, MAIN_FORKNUM, block)
#endif

/* Planner */

/*
 * A path that a setting disables loses to all others; a refused one loses even
 * to those.  hnswf_refuse_path yields the cost to give it.
 */
#if PG_VERSION_NUM >= 180000
#define hnswf_path_is_disabled(path) ((path)->disabled_nodes > 0)
#define hnswf_accept_path(path) ((path)->disabled_nodes = 0)
#define hnswf_refuse_path(path) ((path)->disabled_nodes = 1000, 1.0e14)
#define hnswf_copy_disabled(to, from)                                          \
	((to)->disabled_nodes = (from)->disabled_nodes)
#define hnswf_cost_sort(sort, root, input, limit)                              \
	cost_sort(sort, root, NIL, (input)->disabled_nodes, (input)->total_cost,   \
			  (input)->rows, (input)->pathtarget->width, 0, work_mem, limit)
#else
#define hnswf_path_is_disabled(path) ((path)->total_cost >= disable_cost)
#define hnswf_accept_path(path) ((void) 0)
#define hnswf_refuse_path(path) 1.0e14
#define hnswf_copy_disabled(to, from) ((void) 0)
#define hnswf_cost_sort(sort, root, input, limit)                              \
	cost_sort(sort, root, NIL, (input)->total_cost, (input)->rows,             \
			  (input)->pathtarget->width, 0, work_mem, limit)
#endif

#if PG_VERSION_NUM >= 180000
#define hnswf_pathkey_is_descending(key) ((key)->pk_cmptype == COMPARE_GT)
#define hnswf_make_pathkey_ascending(key) ((key)->pk_cmptype = COMPARE_LT)
#else
#define hnswf_pathkey_is_descending(key)                                       \
	((key)->pk_strategy == BTGreaterStrategyNumber)
#define hnswf_make_pathkey_ascending(key)                                      \
	((key)->pk_strategy = BTLessStrategyNumber)
#endif

#if PG_VERSION_NUM >= 160000
#define hnswf_translate_to_child(root, node, rel)                              \
	adjust_appendrel_attrs_multilevel(root, node, rel, (rel)->top_parent)
#else
#define hnswf_translate_to_child(root, node, rel)                              \
	adjust_appendrel_attrs_multilevel(root, node, (rel)->relids,               \
									  (rel)->top_parent_relids)
#endif

#include "access/stratnum.h"
#include "nodes/parsenodes.h"

/* The value at which core ends a window for this function's sake, or NULL. */
static inline Node *
hnswf_window_bound(const WindowClause *window, const WindowFunc *function)
{
#if PG_VERSION_NUM >= 170000
	if (function->runCondition != NIL)
		return (Node *) linitial_node(WindowFuncRunCondition,
									  function->runCondition)
			->arg;
#else
	ListCell *cell;

	foreach(cell, window->runCondition)
	{
		List *sides = lfirst_node(OpExpr, cell)->args;

		if (equal(linitial(sides), function))
			return lsecond(sides);
		if (equal(lsecond(sides), function))
			return linitial(sides);
	}
#endif
	return NULL;
}

/* Executor */

#include "nodes/tidbitmap.h"

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"

#define hnswf_begin_index_scan(node)                                           \
	index_beginscan((node)->ss.ss_currentRelation, (node)->iss_RelationDesc,   \
					(node)->ss.ps.state->es_snapshot, &(node)->iss_Instrument, \
					(node)->iss_NumScanKeys, (node)->iss_NumOrderByKeys)

#define hnswf_hash_entry_tuple(entry) TupleHashEntryGetTuple(entry)

#define hnswf_run_executor(desc) ExecutorRun(desc, ForwardScanDirection, 0)

/* The last parameter of ExecutorRun_hook, if it has one after the count. */
#define HNSWF_RUN_ONCE_PARAMETER
#define HNSWF_RUN_ONCE_ARGUMENT

/* hnswf_bitmap_next sets a negative count for a lossy page. */
typedef TBMPrivateIterator HnswfBitmapIterator;
#define hnswf_bitmap_begin tbm_begin_private_iterate
#define hnswf_bitmap_end tbm_end_private_iterate

static inline bool
hnswf_bitmap_next(HnswfBitmapIterator *iterator, BlockNumber *block,
				  OffsetNumber *offsets, int *count)
{
	TBMIterateResult page;

	if (!tbm_private_iterate(iterator, &page))
		return false;
	*block = page.blockno;
	*count = page.lossy ? -1
						: tbm_extract_page_tuple(&page, offsets,
												 TBM_MAX_TUPLES_PER_PAGE);
	return true;
}
#else
#define hnswf_begin_index_scan(node)                                           \
	index_beginscan((node)->ss.ss_currentRelation, (node)->iss_RelationDesc,   \
					(node)->ss.ps.state->es_snapshot, (node)->iss_NumScanKeys, \
					(node)->iss_NumOrderByKeys)

#define hnswf_hash_entry_tuple(entry) ((entry)->firstTuple)

#define hnswf_run_executor(desc)                                               \
	ExecutorRun(desc, ForwardScanDirection, 0, true)

#define HNSWF_RUN_ONCE_PARAMETER , bool once
#define HNSWF_RUN_ONCE_ARGUMENT , once

typedef TBMIterator HnswfBitmapIterator;
#define hnswf_bitmap_begin tbm_begin_iterate
#define hnswf_bitmap_end tbm_end_iterate

static inline bool
hnswf_bitmap_next(HnswfBitmapIterator *iterator, BlockNumber *block,
				  OffsetNumber *offsets, int *count)
{
	TBMIterateResult *page = tbm_iterate(iterator);

	if (page == NULL)
		return false;
	*block = page->blockno;
	*count = page->ntuples;
	memcpy(offsets, page->offsets, Max(*count, 0) * sizeof(OffsetNumber));
	return true;
}
#endif

#if PG_VERSION_NUM >= 170000
#define hnswf_can_begin_subtransaction() true
#else
#define hnswf_can_begin_subtransaction() (!IsInParallelMode())
#endif

/* Settings */

#include "utils/guc.h"

/* Minor versions before November 2024 lack it. */
#ifndef GUC_ALLOW_IN_PARALLEL
#define GUC_ALLOW_IN_PARALLEL 0
#endif

/* Scans */

#if PG_VERSION_NUM >= 180000
#define hnswf_count_index_search(scan)                                         \
	((scan)->instrument ? (void) (scan)->instrument->nsearches++ : (void) 0)
#else
#define hnswf_count_index_search(scan) ((void) 0)
#endif

/* A scan with one key. */
#if PG_VERSION_NUM >= 180000
#define hnswf_begin_key_scan(heap, index, snapshot)                            \
	index_beginscan(heap, index, snapshot, NULL, 1, 0)
#else
#define hnswf_begin_key_scan(heap, index, snapshot)                            \
	index_beginscan(heap, index, snapshot, 1, 0)
#endif

/* Maintenance */

#if PG_VERSION_NUM >= 180000
#define hnswf_vacuum_delay_point() vacuum_delay_point(false)
#else
#define hnswf_vacuum_delay_point() vacuum_delay_point()
#endif

/* Privileges */

#if PG_VERSION_NUM >= 160000
#define hnswf_owns_relation(relation, role)                                    \
	object_ownercheck(RelationRelationId, relation, role)
#else
#define hnswf_owns_relation(relation, role) pg_class_ownercheck(relation, role)
#endif

#endif
