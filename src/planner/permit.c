/*
 * permit.c
 *	  Letting a search be approximate.
 *
 * An approximate search returns every match, but one that it finds late comes
 * out of order.  That is harmless if nothing between the search and the Limit
 * relies on the order, and the Limit's output is sorted.  So the permit and the
 * Sort are added in one step, and a search that this file does not reach stays
 * exact.
 *
 * Paths share their subpaths, so those on the way to the search are copied.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "base/compat.h"
#include "planner/permit.h"
#include "planner/plan.h"
#include "planner/ties.h"

/* What the searches under a path are to be allowed. */
typedef struct Permit
{
	HnswfSearchMode mode;
	List *sort_clauses;
} Permit;

static Path *permit_path(Path *path, const Permit *permit);

static void *
copy_path(const Path *path, Size size)
{
	return memcpy(palloc(size), path, size);
}

/* For a path with one input that it keeps in order, at this offset. */
static Path *
permit_input(Path *path, Size size, Size offset, const Permit *permit)
{
	Path *input = permit_path(*(Path **) ((char *) path + offset), permit);

	if (input == NULL)
		return NULL;
	path = copy_path(path, size);
	*(Path **) ((char *) path + offset) = input;
	return path;
}

#define PERMIT_INPUT(type, field)                                              \
	permit_input(path, sizeof(type), offsetof(type, field), permit)

/* The same for a list of inputs, of which those not in order get a Sort. */
static Path *
permit_inputs(Path *path, Size size, Size offset, const Permit *permit)
{
	List *inputs = *(List **) ((char *) path + offset);
	List *permitted = NIL;
	ListCell *cell;

	foreach(cell, inputs)
	{
		Path *input = lfirst(cell);

		if (!pathkeys_contained_in(path->pathkeys, input->pathkeys) ||
			(input = permit_path(input, permit)) == NULL)
			continue;
		if (permitted == NIL)
			permitted = list_copy(inputs);
		lfirst(list_nth_cell(permitted, foreach_current_index(cell))) = input;
	}
	if (permitted == NIL)
		return NULL;
	path = copy_path(path, size);
	*(List **) ((char *) path + offset) = permitted;
	return path;
}

#define PERMIT_INPUTS(type, field)                                             \
	permit_inputs(path, sizeof(type), offsetof(type, field), permit)

static Path *
permit_incremental_sort(IncrementalSortPath *sort, const Permit *permit)
{
	Path *input;

	/* A custom node's columns match by expression: random() is ambiguous. */
	if (sort->nPresortedCols != 1 ||
		contain_volatile_functions((Node *) sort->spath.path.pathtarget->exprs))
		return NULL;
	input = permit_path(sort->spath.subpath, permit);
	if (input == NULL)
		return NULL;
	return hnswf_create_ties_path(&sort->spath.path, input,
								  permit->sort_clauses);
}

/*
 * A copy of the path in which the searches that give it its order have the
 * permit; NULL if there are none.
 */
static Path *
permit_path(Path *path, const Permit *permit)
{
	check_stack_depth();

	switch (nodeTag(path))
	{
		case T_ProjectionPath:
			return PERMIT_INPUT(ProjectionPath, subpath);
		case T_LockRowsPath:
			return PERMIT_INPUT(LockRowsPath, subpath);
		case T_NestPath:
			return PERMIT_INPUT(NestPath, jpath.outerjoinpath);
		case T_AppendPath:
			return PERMIT_INPUTS(AppendPath, subpaths);
		case T_MergeAppendPath:
			return PERMIT_INPUTS(MergeAppendPath, subpaths);
		case T_IncrementalSortPath:
			/* A search that omits its late rows stays in order. */
			if (permit->mode == HNSWF_MODE_OPEN_ENDED)
				return PERMIT_INPUT(IncrementalSortPath, spath.subpath);
			return permit_incremental_sort((IncrementalSortPath *) path,
										   permit);
		default:
			return hnswf_permit_search_path(path, permit->mode);
	}
}

/* The first rows of the input, searched approximately and sorted; or NULL. */
static Path *
sorted_limit(PlannerInfo *root, RelOptInfo *rel, Path *input, List *pathkeys,
			 List *sort_clauses)
{
	Query *query = root->parse;
	Path *limit, *sort;

	input = permit_path(input, &(Permit){HNSWF_MODE_PERMITTED, sort_clauses});
	if (input == NULL)
		return NULL;

	limit = (Path *) create_limit_path(root, rel, input, query->limitOffset,
									   query->limitCount, query->limitOption,
									   hnswf_estimate_offset(root),
									   hnswf_estimate_limit(root));
	sort = (Path *) create_sort_path(root, rel, limit, pathkeys, -1);

	/* This Sort is no choice, and its input is all but sorted. */
	hnswf_copy_disabled(sort, limit);
	sort->startup_cost = sort->total_cost = limit->total_cost;
	return sort;
}

void
hnswf_permit_limits(PlannerInfo *root, RelOptInfo *final_rel)
{
	ListCell *cell;

	if (!hnswf_limit_takes_permit(root))
		return;

	foreach(cell, final_rel->pathlist)
	{
		LimitPath *limit = lfirst(cell);
		Path *sorted;

		if (!IsA(limit, LimitPath))
			continue;
		sorted = sorted_limit(root, final_rel, limit->subpath,
							  root->sort_pathkeys, root->parse->sortClause);
		if (sorted)
			lfirst(cell) = sorted;
	}
}

void
hnswf_permit_cursors(PlannerInfo *root, RelOptInfo *final_rel)
{
	ListCell *cell;

	if (root->sort_pathkeys == NIL || !hnswf_is_open_ended(root))
		return;

	foreach(cell, final_rel->pathlist)
	{
		Path *path =
			permit_path(lfirst(cell), &(Permit){HNSWF_MODE_OPEN_ENDED});

		if (path != NULL)
			lfirst(cell) = path;
	}
}

static void
permit_window(PlannerInfo *root, RelOptInfo *rel, WindowAggPath *window)
{
	Path *before = window->subpath;
	Path *after = sorted_limit(root, rel, before, root->window_pathkeys,
							   window->winclause->orderClause);
	Cost row_cost;

	if (after == NULL)
		return;

	row_cost = (window->path.total_cost - before->total_cost) / before->rows;
	window->subpath = after;
	window->path.rows = after->rows;
	window->path.startup_cost = after->total_cost;
	window->path.total_cost = after->total_cost + after->rows * row_cost;
}

void
hnswf_permit_windows(PlannerInfo *root, RelOptInfo *window_rel)
{
	ListCell *cell;

	if (!hnswf_window_takes_permit(root))
		return;

	foreach(cell, window_rel->pathlist)
	{
		if (IsA(lfirst(cell), WindowAggPath))
			permit_window(root, window_rel, lfirst(cell));
	}
}
