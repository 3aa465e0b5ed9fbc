/*
 * vacuum.c
 *	  VACUUM and ANALYZE.
 *
 * Bulk deletion, which may run many times, only marks slots dead.  Cleanup
 * finds them again by their marks, so it also finishes the work of a VACUUM
 * that was interrupted.  With no marks, it reads only the directory.
 *
 * Passes over all cells use VACUUM's ring of buffers.  Repairs and calibration
 * come back to the pages that they read, and so do not.
 */
#include "postgres.h"

#include "commands/vacuum.h"
#include "utils/memutils.h"

#include "am/insert.h"
#include "am/place.h"
#include "am/vacuum.h"
#include "calibrate/calibrate.h"
#include "graph/repair.h"
#include "store/census.h"
#include "store/dimensions.h"
#include "store/directory.h"
#include "store/handle.h"
#include "store/meta.h"
#include "store/slots.h"

IndexBulkDeleteResult *
hnswf_bulkdelete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
				 IndexBulkDeleteCallback callback, void *callback_state)
{
	HnswfStore *store = hnswf_store_open(info->index);
	HnswfCellWalk walk = {HNSWF_WALK_ALL};

	if (stats == NULL)
		stats = palloc0(sizeof(IndexBulkDeleteResult));

	hnswf_use_ring(store, info->strategy);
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

		if (hnswf_mask_is_empty(&dead))
			continue;
		hnswf_save_none_dead(store, false);
		hnswf_mark_slots_dead(store, walk.first, &dead);
		stats->tuples_removed += hnswf_mask_count(&dead);
	}
	hnswf_test_point("vacuum-marked");
	return stats;
}

static void
note_dead(void *set, uint32 cell, const HnswfSlotMask *dead)
{
	*hnswf_nodeset_mask(set, cell) = *dead;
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
unlink_dead(HnswfStore *store, const HnswfNodeSet *dead, int64 count,
			BufferAccessStrategy ring)
{
	HnswfNodeSet isolated;
	HnswfCalibration calibration;

	hnswf_nodeset_init(&isolated);
	hnswf_repair_graph(store, dead, ring, &isolated);
	hnswf_repair_entry(store);
	relink_isolated(store, &isolated);

	calibration = hnswf_meta(store)->calibration;
	calibration.removed += (float) count;
	hnswf_save_calibration(store, &calibration);
}

static void
free_dead_nodes(HnswfStore *store, const HnswfNodeSet *dead)
{
	for (uint32 position = 1; position <= dead->n; position++)
	{
		uint32 cell = dead->cells[position];
		HnswfCellWalk at = {.cell = cell,
							.first = hnswf_cell_block(store, cell),
							.capacity = hnswf_cell_capacity(store, cell)};

		hnswf_vacuum_delay_point();
		hnswf_refresh_centroid(store, cell);
		hnswf_free_slots(store, &at, &dead->masks[position]);
	}
}

static void
free_dead_in_chains(HnswfStore *store)
{
	HnswfCellWalk walk = {HNSWF_WALK_ALL & ~HNSWF_WALK_CODED};

	while (hnswf_next_cell(store, &walk))
	{
		HnswfSlotStates states = hnswf_read_states(store, walk.first);

		hnswf_vacuum_delay_point();
		hnswf_free_slots(store, &walk, &states.dead);
	}
	hnswf_reopen_chains(store);
}

static void
remove_dead(HnswfStore *store, const HnswfCensus *census,
			const HnswfNodeSet *dead, BufferAccessStrategy ring)
{
	if (census->coded.dead > 0)
		unlink_dead(store, dead, census->coded.dead, ring);
	hnswf_test_point("vacuum-repaired");

	hnswf_use_ring(store, ring);
	free_dead_nodes(store, dead);
	if (census->chained.dead > 0)
		free_dead_in_chains(store);
	if (census->coded.live == 0)
	{
		hnswf_expect_refill(store, census->coded.ever_used,
							census->coded.total);
		hnswf_release_dimensions(store);
	}
	hnswf_save_none_dead(store, true);
	hnswf_use_ring(store, NULL);
}

/* An empty index may have a length to give up. */
static bool
may_have_work(HnswfStore *store, bool analyze_only)
{
	const HnswfMeta *meta = hnswf_meta(store);
	double least;
	double most;

	if (!analyze_only && !meta->none_dead)
		return true;
	hnswf_estimate_fill(store, &least, &most);
	return hnswf_calibration_is_stale(meta, least) ||
		   hnswf_calibration_is_stale(meta, most) ||
		   (!analyze_only && least == 0 && hnswf_fixed_dimensions(store) != 0);
}

/* Returns the number of live rows. */
static int64
clean_up(HnswfStore *store, const IndexVacuumInfo *info)
{
	HnswfNodeSet dead;
	HnswfCensus census;

	hnswf_nodeset_init(&dead);
	hnswf_nodeset_reset(&dead, hnswf_cell_count(store));
	hnswf_use_ring(store, info->strategy);
	census = hnswf_take_census(store, note_dead, &dead);
	hnswf_use_ring(store, NULL);

	if (!info->analyze_only)
		remove_dead(store, &census, &dead, info->strategy);
	if (hnswf_calibration_is_stale(hnswf_meta(store),
								   (double) census.coded.live))
		hnswf_recalibrate(store, (double) census.coded.live,
						  (double) census.coded.dead);
	return census.coded.live + census.chained.live;
}

/* Like a B-tree, it reports nothing if it has not counted the rows. */
IndexBulkDeleteResult *
hnswf_vacuumcleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "hnswf vacuum", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	HnswfStore *store = hnswf_store_open(info->index);
	bool counts = stats != NULL || may_have_work(store, info->analyze_only);
	int64 rows = counts ? clean_up(store, info) : 0;

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	if (info->analyze_only || !counts)
		return stats;

	if (stats == NULL)
		stats = palloc0(sizeof(IndexBulkDeleteResult));
	stats->num_pages = RelationGetNumberOfBlocks(info->index);
	stats->num_index_tuples = (double) rows;
	return stats;
}
