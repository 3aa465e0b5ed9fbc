/*
 * place.c
 *	  Choosing the cell for an inserted row.
 *
 * A row goes to the nearest cell with room, if that is among the very nearest.
 * Otherwise it starts a cell around itself and its neighbors.  So an index that
 * was created empty grows compact cells, with no training and no rows moved.
 *
 * The more cells are open at once, the more compact they are, and the more
 * space is idle.  So in an emptier index a row goes farther to find room, which
 * stops the index from growing under churn.  An index that was emptied keeps
 * its centroids, and adds no cell until it is as full as it was.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "am/place.h"
#include "search/cellorder.h"
#include "store/directory.h"
#include "store/handle.h"
#include "store/meta.h"
#include "vector/centres.h"

/*
 * A cell counts as near if it is among the first so many, and its rank is at
 * most this multiple of the best.
 */
#define NEAREST_CELLS 4
#define TOLERANCE 1.5F

/* Cells with room that the directory is asked for, however far they are. */
#define OPEN_CELLS 12

/*
 * Shares of the slots that are in use.  Below the first, a cell is added only
 * for an outlier.  Below the second, not even then.
 */
#define USUAL_FILL 0.7
#define LEAST_FILL 0.5

/* Cells whose hints tell how full the index is. */
#define FILL_SAMPLE 256

/*
 * A row that is this many spreads from a cell's centroid must not join it:
 * sweeps for that row would reach the cell too late.
 */
#define OUTLIER 4.0F

/*
 * Nor must a row that is farther from it than the cell's own rows are, and has
 * this many neighbors this many times nearer.  It is one of a new group.
 */
#define GROUP_ROWS 8
#define GROUP_NEARER 3.0F

#define SEED_NEIGHBORS 24
#define MIN_CAPACITY 16

typedef struct Placement
{
	HnswfLinker *linker;
	HnswfStore *store;
	HnswfQuery *query; /* Euclidean, whatever the metric */
	HnswfQueue cells;  /* ranked, with cell numbers for nodes */
} Placement;

int
hnswf_capacity_for(const HnswfStore *store, int64 rows)
{
	return (int) Min(Max(rows, MIN_CAPACITY), hnswf_meta(store)->capacity);
}

static void
add_candidate(Placement *placement, uint32 cell)
{
	hnswf_queue_append(
		&placement->cells,
		hnswf_scored(hnswf_rank_cell(placement->store, placement->query, cell),
					 cell));
}

static bool
has_room(HnswfStore *store, uint32 cell)
{
	return hnswf_unlocked_entry(store, cell).fill <
		   hnswf_cell_capacity(store, cell);
}

/* A cell that was seeded with one row has no spread to judge by. */
static bool
is_outlier(float rank, float spread)
{
	return spread > 0 && rank > OUTLIER * spread;
}

/*
 * Are the row and the cell's rows much farther apart than either is from its
 * centre?  Then no centroid would stand for both.  The candidates are sorted.
 */
static bool
is_foreign(Placement *placement, uint32 cell, float rank)
{
	float of_cell = hnswf_cell_norm2(placement->store, cell);
	float of_row = placement->linker->code->norm2;

	/* A row at a centre has no scale of its own, nor has a cell of such. */
	if (placement->cells.n > 0)
		of_row = Max(of_row, hnswf_scored_estimate(placement->cells.items[0]));
	return rank > HNSWF_OTHER_SCALE * of_row ||
		   (of_cell > 0 && rank > HNSWF_OTHER_SCALE * of_cell);
}

/* Under inner product, the neighbors' estimates are not distances. */
static bool
is_of_new_group(const Placement *placement, float rank, float spread)
{
	const HnswfQueue *neighbors = &placement->linker->neighbors;
	float usual_rank;

	if (!hnswf_metric_is_distance(hnswf_meta(placement->store)->metric) ||
		neighbors->n < GROUP_ROWS || spread == 0)
		return false;
	hnswf_group_ranks(placement->query, &spread, &spread, 1, &usual_rank);
	return rank > usual_rank &&
		   rank > GROUP_NEARER *
					  hnswf_scored_estimate(neighbors->items[GROUP_ROWS - 1]);
}

static bool
would_take(Placement *placement, HnswfScored cell)
{
	HnswfStore *store = placement->store;
	uint32 number = hnswf_scored_node(cell);
	float rank = hnswf_scored_estimate(cell);
	float spread = hnswf_unlocked_entry(store, number).spread;

	return has_room(store, number) && !is_outlier(rank, spread) &&
		   !is_of_new_group(placement, rank, spread) &&
		   !is_foreign(placement, number, rank);
}

/* The newest cell is left out, or a small index could never add another. */
static double
share_in_use(HnswfStore *store)
{
	uint32 ncells = hnswf_cell_count(store);
	double used = 1;
	double slots = 1;

	for (uint32 cell = 1; cell < ncells; cell += ncells / FILL_SAMPLE + 1)
	{
		used += hnswf_unlocked_entry(store, cell).fill;
		slots += hnswf_cell_capacity(store, cell);
	}
	return used / slots;
}

void
hnswf_expect_refill(HnswfStore *store, int64 used, int64 slots)
{
	hnswf_save_refill(store, slots > 0 ? (int) (100 * used / slots) + 1 : 0);
}

/* Is less than that share in use, or less than before it was emptied? */
static bool
has_idle_space(HnswfStore *store, double share)
{
	return share_in_use(store) < Max(share, hnswf_meta(store)->refill / 100.0);
}

static bool
is_among_nearest(const HnswfQueue *cells, int position)
{
	return position == 0 ||
		   (position < NEAREST_CELLS &&
			hnswf_scored_estimate(cells->items[position]) <=
				TOLERANCE * hnswf_scored_estimate(cells->items[0]));
}

/* The best of the candidate cells that has room and is near enough, or 0. */
static uint32
choose_candidate(Placement *placement)
{
	HnswfQueue *cells = &placement->cells;
	int first = 0;

	hnswf_queue_sort(cells);
	while (first < cells->n && !would_take(placement, cells->items[first]))
		first++;

	if (first < cells->n && (is_among_nearest(cells, first) ||
							 has_idle_space(placement->store, USUAL_FILL)))
		return hnswf_scored_node(cells->items[first]);
	return 0;
}

/*
 * The search passed through the nearest cells, if its metric was Euclidean and
 * they have rows.
 */
static uint32
cell_from_search(Placement *placement)
{
	const HnswfNodeSet *visited = &placement->linker->beam->visited;

	if (!hnswf_metric_is_distance(hnswf_meta(placement->store)->metric) ||
		hnswf_meta(placement->store)->refill > 0)
		return 0;
	placement->cells.n = 0;
	for (uint32 position = 1; position <= visited->n; position++)
		add_candidate(placement, visited->cells[position]);
	return choose_candidate(placement);
}

static HnswfCode *
seed_centroid(Placement *placement, float *spread)
{
	const HnswfLinker *linker = placement->linker;
	int n = Min(linker->neighbors.n, SEED_NEIGHBORS);
	HnswfNode nodes[SEED_NEIGHBORS];
	HnswfCode *mean;

	*spread = 0;
	if (n == 0 || linker->copy != HNSWF_NO_NODE ||
		!hnswf_metric_is_distance(hnswf_meta(placement->store)->metric))
		return linker->code;

	for (int i = 0; i < n; i++)
		nodes[i] = hnswf_scored_node(linker->neighbors.items[i]);
	mean = hnswf_mean_of_nodes(placement->store, nodes, n, spread);
	if (hnswf_code_centre(mean) == hnswf_code_centre(linker->code) &&
		!is_outlier(hnswf_estimate(placement->query, mean) + *spread, *spread))
		return mean;

	/* The row is far from all its neighbors, so the cell is for it alone. */
	*spread = 0;
	return linker->code;
}

/* While the index is small, each new cell doubles its capacity. */
static int
next_capacity(const HnswfStore *store)
{
	int64 slots = 0;

	for (uint32 cell = 1;
		 cell <= hnswf_cell_count(store) && slots < hnswf_meta(store)->capacity;
		 cell++)
		slots += hnswf_cell_capacity(store, cell);
	return hnswf_capacity_for(store, slots);
}

/* Reseeds the empty cell, or adds one.  0 if someone else just added one. */
static uint32
start_cell(Placement *placement, uint32 empty)
{
	HnswfStore *store = placement->store;
	uint32 known = hnswf_cell_count(store);
	uint32 cell = 0;
	float spread;
	HnswfCode *centroid = seed_centroid(placement, &spread);

	if (empty != 0)
	{
		hnswf_set_centroid(store, empty, centroid, spread);
		return empty;
	}

	hnswf_lock_growth(store);
	if (hnswf_cell_count(store) == known)
		cell = hnswf_add_cell(store, next_capacity(store), centroid, spread);
	hnswf_unlock_growth(store);
	return cell;
}

/* No near cell has room: start one, unless too much space is idle already. */
static uint32
new_or_distant_cell(Placement *placement, HnswfCellOrder *order)
{
	HnswfStore *store = placement->store;
	uint32 cell;

	for (cell = 1; cell <= hnswf_cell_count(store); cell++)
		if (hnswf_unlocked_entry(store, cell).fill == 0)
			return start_cell(placement, cell);

	if (has_idle_space(store, LEAST_FILL))
		for (uint32 i = 0; (cell = hnswf_nth_cell(order, i)) != 0; i++)
			if (has_room(store, cell) &&
				!is_foreign(placement, cell, order->ranks[cell - 1]))
				return cell;

	/* The old share may be out of reach, so any new cell ends the refill. */
	hnswf_save_refill(store, 0);
	return start_cell(placement, 0);
}

static uint32
cell_from_directory(Placement *placement)
{
	HnswfCellOrder *order =
		hnswf_cell_order(placement->store, placement->query);
	int open = 0;
	uint32 cell;

	placement->cells.n = 0;
	for (uint32 i = 0; open < OPEN_CELLS && (cell = hnswf_nth_cell(order, i));
		 i++)
	{
		bool room = has_room(placement->store, cell);

		if (room || i < NEAREST_CELLS)
			add_candidate(placement, cell);
		open += room;
	}
	cell = choose_candidate(placement);
	if (cell == 0)
		cell = new_or_distant_cell(placement, order);
	hnswf_cell_order_free(order);
	return cell;
}

void
hnswf_refresh_centroid(HnswfStore *store, uint32 cell)
{
	HnswfNode nodes[HNSWF_MAX_SLOTS];
	int n = hnswf_live_nodes(store, cell, nodes);
	HnswfCode *centroid;
	float spread;

	if (n == 0)
		return;
	centroid = hnswf_mean_of_nodes(store, nodes, n, &spread);
	hnswf_set_centroid(store, cell, centroid, spread);
	pfree(centroid);
}

/* Often while the cell is young and its centroid uncertain, then seldom. */
static bool
centroid_is_due(int used, int capacity)
{
	return used == 8 || used == 16 || used % 32 == 0 || used == capacity;
}

HnswfNode
hnswf_place_row(HnswfLinker *linker, const HnswfRow *row)
{
	HnswfStore *store = linker->store;
	Placement placement = {linker, store,
						   hnswf_query_create(hnswf_store_codec(store))};

	hnswf_query_set_code_euclidean(placement.query, row->code);
	hnswf_queue_init(&placement.cells, 256);

	/* Finding a cell full corrects its hint, so each round makes progress. */
	for (uint32 cell = cell_from_search(&placement);;
		 cell = cell_from_directory(&placement))
	{
		HnswfNode node;
		int used;

		CHECK_FOR_INTERRUPTS();
		node = cell ? hnswf_add_row(store, cell, row, &used) : HNSWF_NO_NODE;
		if (node == HNSWF_NO_NODE)
			continue;
		if (centroid_is_due(used, hnswf_cell_capacity(store, cell)))
			hnswf_refresh_centroid(store, cell);
		return node;
	}
}
