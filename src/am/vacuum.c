/*
 * vacuum.c
 *	  VACUUM and ANALYZE.
 *
 * Bulk deletion, which may run many times, only marks slots dead.  Cleanup
 * finds them again by their marks, so it also finishes the work of a VACUUM
 * that was interrupted.
 */
#include "postgres.h"

#include "commands/vacuum.h"
#include "utils/memutils.h"

#include "am/insert.h"
#include "am/place.h"
#include "am/vacuum.h"
#include "calibrate/calibrate.h"
#include "graph/repair.h"
#include "store/dimensions.h"
#include "store/directory.h"
#include "store/handle.h"
#include "store/meta.h"
#include "store/slots.h"

typedef struct RowCounts
{
	double rows;
	double coded_rows;
	double dead_nodes;
	HnswfNodeSet dead;
} RowCounts;

IndexBulkDeleteResult *
hnswf_bulkdelete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
				 IndexBulkDeleteCallback callback, void *callback_state)
{
	HnswfStore *store = hnswf_store_open(info->index);
	HnswfCellWalk walk = {HNSWF_WALK_ALL};

	if (stats == NULL)
		stats = palloc0(sizeof(IndexBulkDeleteResult));

	while (hnswf_next_cell(store, &walk))
	{
		HnswfSlotMask dead = {{0}};
		uint8 slots[HNSWF_MAX_SLOTS];
		HnswfSlotTable table;
		int n;

		/* Only we take slots out of use, so the copy stays good. */
		hnswf_vacuum_delay_point();
		hnswf_read_slot_table(store, walk.first, &table);
		n = hnswf_mask_slots(&table.states.live, slots);
		for (int i = 0; i < n; i++)
		{
			ItemPointer tid = &table.tids[slots[i]];

			if (!OffsetNumberIsValid(ItemPointerGetOffsetNumberNoCheck(tid)))
				hnswf_corrupted(store, walk.first, "has an impossible TID");
			if (callback(tid, callback_state))
				hnswf_mask_add(&dead, slots[i]);
		}

		if (!hnswf_mask_is_empty(&dead))
			hnswf_mark_slots_dead(store, walk.first, &dead);
		stats->tuples_removed += hnswf_mask_count(&dead);
	}
	hnswf_test_point("vacuum-marked");
	return stats;
}

static void
count_rows(HnswfStore *store, RowCounts *counts)
{
	HnswfCellWalk walk = {HNSWF_WALK_ALL};

	*counts = (RowCounts){0};
	hnswf_nodeset_init(&counts->dead);
	hnswf_nodeset_reset(&counts->dead, hnswf_cell_count(store));

	while (hnswf_next_cell(store, &walk))
	{
		HnswfSlotStates states = hnswf_read_states(store, walk.first);

		hnswf_vacuum_delay_point();
		counts->rows += hnswf_mask_count(&states.live);
		if (walk.cell == 0)
			continue;
		counts->coded_rows += hnswf_mask_count(&states.live);
		counts->dead_nodes += hnswf_mask_count(&states.dead);
		if (!hnswf_mask_is_empty(&states.dead))
			*hnswf_nodeset_mask(&counts->dead, walk.cell) = states.dead;
	}
}

static void
relink_isolated(HnswfStore *store, const HnswfNodeSet *isolated)
{
	HnswfLinker *linker = hnswf_linker_create(store);

	for (uint32 position = 1; position <= isolated->n; position++)
	{
		HnswfNode nodes[HNSWF_MAX_SLOTS];
		int n = hnswf_mask_nodes(store, isolated->cells[position],
								 &isolated->masks[position], nodes);

		for (int i = 0; i < n; i++)
		{
			hnswf_vacuum_delay_point();
			hnswf_linker_take_node(linker, nodes[i]);
			hnswf_find_neighbors(linker, 0);
			hnswf_link_everywhere(linker);
		}
	}
}

static void
unlink_dead(HnswfStore *store, const RowCounts *counts)
{
	HnswfNodeSet isolated;
	HnswfCalibration calibration;

	hnswf_nodeset_init(&isolated);
	hnswf_repair_graph(store, &counts->dead, &isolated);
	hnswf_repair_entry(store);
	relink_isolated(store, &isolated);

	calibration = hnswf_meta(store)->calibration;
	calibration.removed += (float) counts->dead_nodes;
	hnswf_save_calibration(store, &calibration);
}

static void
free_dead(HnswfStore *store)
{
	HnswfCellWalk walk = {HNSWF_WALK_ALL};
	bool chains_have_room = false;

	while (hnswf_next_cell(store, &walk))
	{
		HnswfSlotStates states = hnswf_read_states(store, walk.first);
		bool changed = !hnswf_mask_is_empty(&states.dead);

		hnswf_vacuum_delay_point();
		if (changed && walk.cell != 0)
			hnswf_refresh_centroid(store, walk.cell);
		hnswf_free_slots(store, &walk, &states.dead);
		chains_have_room |= changed && walk.cell == 0;
	}
	if (chains_have_room)
		hnswf_reopen_chains(store);
}

/* Returns the number of live rows. */
static double
clean_up(Relation index, bool analyze_only)
{
	HnswfStore *store = hnswf_store_open(index);
	RowCounts counts;

	count_rows(store, &counts);
	if (!analyze_only)
	{
		if (counts.dead_nodes > 0)
			unlink_dead(store, &counts);
		hnswf_test_point("vacuum-repaired");
		free_dead(store);
		if (counts.coded_rows == 0)
			hnswf_release_dimensions(store);
	}
	if (hnswf_calibration_is_stale(hnswf_meta(store), counts.coded_rows))
		hnswf_recalibrate(store, counts.coded_rows, counts.dead_nodes);
	return counts.rows;
}

IndexBulkDeleteResult *
hnswf_vacuumcleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "hnswf vacuum", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	double rows = clean_up(info->index, info->analyze_only);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	if (info->analyze_only)
		return stats;

	if (stats == NULL)
		stats = palloc0(sizeof(IndexBulkDeleteResult));
	stats->num_pages = RelationGetNumberOfBlocks(info->index);
	stats->num_index_tuples = rows;
	return stats;
}
