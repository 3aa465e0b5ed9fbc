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
#include "am/vacuum.h"
#include "graph/repair.h"
#include "search/calibrate.h"
#include "store/directory.h"
#include "store/meta.h"
#include "store/roster.h"

typedef struct Census
{
	double rows;
	double coded_rows;
	double dead_nodes;
	HnswfNodeSet dead;
} Census;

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
		HnswfSlotMask doomed = {{0}};
		uint8 slots[HNSWF_MAX_SLOTS];
		HnswfRoster roster;
		int n;

		/* Only we take slots out of use, so the copy stays good. */
		hnswf_vacuum_delay_point();
		hnswf_read_roster(store, walk.first, &roster);
		n = hnswf_mask_slots(&roster.states.live, slots);
		for (int i = 0; i < n; i++)
			if (callback(&roster.tids[slots[i]], callback_state))
				hnswf_mask_add(&doomed, slots[i]);

		if (!hnswf_mask_is_empty(&doomed))
			hnswf_kill_slots(store, walk.first, &doomed);
		stats->tuples_removed += hnswf_mask_count(&doomed);
	}
	hnswf_test_point("vacuum-marked");
	return stats;
}

static void
take_census(HnswfStore *store, Census *census)
{
	HnswfCellWalk walk = {HNSWF_WALK_ALL};

	*census = (Census){0};
	hnswf_nodeset_init(&census->dead);
	hnswf_nodeset_reset(&census->dead, store->meta.ncells);

	while (hnswf_next_cell(store, &walk))
	{
		HnswfSlotStates states = hnswf_read_states(store, walk.first);

		hnswf_vacuum_delay_point();
		census->rows += hnswf_mask_count(&states.live);
		if (walk.cell == 0)
			continue;
		census->coded_rows += hnswf_mask_count(&states.live);
		census->dead_nodes += hnswf_mask_count(&states.dead);
		if (!hnswf_mask_is_empty(&states.dead))
			*hnswf_nodeset_mask(&census->dead, walk.cell) = states.dead;
	}
}

static void
relink_stranded(HnswfStore *store, const HnswfNodeSet *stranded)
{
	HnswfLinker *linker = hnswf_linker_create(store);

	for (uint32 position = 1; position <= stranded->n; position++)
	{
		HnswfNode nodes[HNSWF_MAX_SLOTS];
		int n = hnswf_mask_nodes(store, stranded->cells[position],
								 &stranded->masks[position], nodes);

		for (int i = 0; i < n; i++)
		{
			hnswf_vacuum_delay_point();
			hnswf_linker_take_node(linker, nodes[i]);
			hnswf_find_neighbors(linker, 0);
			hnswf_link_node(linker);
		}
	}
}

static void
unlink_dead(HnswfStore *store, const Census *census)
{
	HnswfNodeSet stranded;

	hnswf_nodeset_init(&stranded);
	hnswf_repair_graph(store, &census->dead, &stranded);
	hnswf_repair_entry(store);
	relink_stranded(store, &stranded);

	store->meta.calibration.removed += (float) census->dead_nodes;
	hnswf_save_meta_fields(store, calibration, calibration_version);
}

/* Makes inserts look for room from the chains' heads again. */
static void
reopen_chains(HnswfStore *store)
{
	hnswf_lock_growth(store);
	memcpy(store->meta.chain_open, store->meta.chain_head,
		   sizeof(store->meta.chain_open));
	hnswf_save_meta(store, chain_open);
	hnswf_unlock_growth(store);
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
		reopen_chains(store);
}

/* Returns the number of live rows. */
static double
clean_up(Relation index, bool analyze_only)
{
	HnswfStore *store = hnswf_store_open(index);
	Census census;

	take_census(store, &census);
	if (!analyze_only)
	{
		if (census.dead_nodes > 0)
			unlink_dead(store, &census);
		hnswf_test_point("vacuum-repaired");
		free_dead(store);
		if (census.coded_rows == 0)
			hnswf_release_dimensions(store);
	}
	if (hnswf_calibration_is_stale(&store->meta, census.coded_rows))
		hnswf_calibrate(store, census.coded_rows, census.dead_nodes);
	return census.rows;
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
