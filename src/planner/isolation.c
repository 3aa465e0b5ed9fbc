/*
 * isolation.c
 *	  Asking core for index paths that it did not make, or did not keep.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "planner/isolation.h"
#include "planner/score.h"

List *
hnswf_paths_in_isolation(PlannerInfo *root, RelOptInfo *rel, List *indexes,
						 List *clauses, List *pathkeys, bool with_joins)
{
	RelOptInfo saved = *rel;
	List *query_pathkeys = root->query_pathkeys;
	List *paths;

	root->query_pathkeys = pathkeys;
	rel->indexlist = indexes;
	rel->baserestrictinfo = clauses;
	rel->pathlist = NIL;
	rel->joininfo = with_joins ? rel->joininfo : NIL;
	rel->has_eclass_joins &= with_joins;
	rel->consider_parallel = false;

	create_index_paths(root, rel);
	paths = rel->pathlist;

	saved.ppilist = rel->ppilist;
	*rel = saved;
	root->query_pathkeys = query_pathkeys;
	return paths;
}

static bool
is_ordered_scan(const Path *path, const IndexOptInfo *index)
{
	return IsA(path, IndexPath) &&
		   ((const IndexPath *) path)->indexinfo == index &&
		   ((const IndexPath *) path)->indexorderbys != NIL;
}

IndexPath *
hnswf_take_ordered_scan(List **paths, const IndexOptInfo *index)
{
	IndexPath *found = NULL;
	ListCell *cell;

	foreach(cell, *paths)
	{
		Path *path = lfirst(cell);

		if (!is_ordered_scan(path, index))
			continue;
		if (list_length(((IndexPath *) path)->indexorderbys) == 1 &&
			bms_equal(PATH_REQ_OUTER(path), path->parent->lateral_relids))
			found = (IndexPath *) path;
		*paths = foreach_delete_current(*paths, cell);
	}
	return found;
}

/* The rest of the planner never sees this key, nor its class. */
static PathKey *
make_private_key(const RelOptInfo *rel, Expr *distance)
{
	EquivalenceMember *member = makeNode(EquivalenceMember);
	PathKey *key = makeNode(PathKey);

	member->em_expr = distance;
	member->em_relids = rel->relids;
	member->em_datatype = FLOAT8OID;
	key->pk_eclass = makeNode(EquivalenceClass);
	key->pk_eclass->ec_members = list_make1(member);
	key->pk_eclass->ec_relids = rel->relids;
	key->pk_opfamily =
		lookup_type_cache(FLOAT8OID, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	hnswf_make_pathkey_ascending(key);
	return key;
}

/* Makes the scan the inner side of a join, with the index clauses of that. */
static void
parameterize(PlannerInfo *root, IndexPath *scan, Relids outer)
{
	RelOptInfo *rel = scan->path.parent;
	ListCell *cell;

	scan->path.param_info = get_baserel_parampathinfo(root, rel, outer);
	scan->path.rows = scan->path.param_info->ppi_rows;
	foreach(cell,
			hnswf_paths_in_isolation(root, rel, list_make1(scan->indexinfo),
									 rel->baserestrictinfo, NIL, true))
	{
		IndexPath *path = lfirst(cell);

		if (IsA(path, IndexPath) &&
			bms_equal(PATH_REQ_OUTER(&path->path), outer))
			scan->indexclauses = path->indexclauses;
	}
}

IndexPath *
hnswf_make_ordered_scan(PlannerInfo *root, IndexOptInfo *index, Node *vector,
						Relids outer)
{
	/* Core would refuse a vector that holds a column. */
	Node *stand_in =
		(Node *) makeNullConst(index->opcintype[0], -1, InvalidOid);
	PathKey *key =
		make_private_key(index->rel, hnswf_make_distance(index, stand_in));
	List *paths = hnswf_paths_in_isolation(root, index->rel, list_make1(index),
										   index->rel->baserestrictinfo,
										   list_make1(key), false);
	IndexPath *scan = hnswf_take_ordered_scan(&paths, index);

	if (scan == NULL)
		return NULL;
	scan->indexorderbys = list_make1(hnswf_make_distance(index, vector));
	if (!bms_is_empty(outer))
		parameterize(root, scan, outer);
	return scan;
}
