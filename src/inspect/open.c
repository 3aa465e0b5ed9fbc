/*
 * open.c
 *	  Opening an index that its owner wants to inspect.
 */
#include "postgres.h"

#include "access/amapi.h"
#include "access/genam.h"
#include "access/table.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "build/build.h"
#include "inspect/open.h"

static void
report_missing(Oid relation)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("relation with OID %u does not exist", relation));
}

static void
report_wrong_type(const char *name)
{
	ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("\"%s\" is not an hnswf index", name));
}

/* This comes before any lock, so that nobody can hold up another's table. */
static Oid
find_table(Oid index, Oid role)
{
	const char *name = get_rel_name(index);
	Oid table = IndexGetRelation(index, true);

	if (name == NULL)
		report_missing(index);
	if (!OidIsValid(table))
		report_wrong_type(name);
	if (!hnswf_owns_relation(index, GetUserId()) &&
		!(OidIsValid(role) && has_privs_of_role(GetUserId(), role)))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_INDEX, name);
	return table;
}

static void
check_readable(Relation index)
{
	const char *name = RelationGetRelationName(index);

	if (index->rd_indam->ambuild != hnswf_build)
		report_wrong_type(name);
	if (index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot inspect partitioned index \"%s\"", name),
				errhint("Inspect the index of each partition; "
						"pg_partition_tree() lists them."));
	if (RELATION_IS_OTHER_TEMP(index))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access temporary indexes of other sessions"));
	if (!RelationIsPermanent(index) && RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot inspect unlogged index \"%s\" during recovery",
					   name));
	if (!index->rd_index->indisvalid)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot inspect invalid index \"%s\"", name),
				errdetail("It is being built or dropped concurrently, or that "
						  "has failed."));
}

HnswfInspected
hnswf_inspect_open(Oid index, Oid role, LOCKMODE lock)
{
	Oid table = find_table(index, role);
	HnswfInspected inspected = {.lock = lock};

	/* The table comes first, as in every other command. */
	inspected.heap = table_open(table, lock);
	inspected.index = index_open(index, lock);

	/* The OID may have passed to another index while we waited. */
	if (inspected.index->rd_index->indrelid != table)
		report_missing(index);
	check_readable(inspected.index);
	return inspected;
}

/* No change waits for a commit, so neither need the locks. */
void
hnswf_inspect_close(HnswfInspected inspected)
{
	index_close(inspected.index, inspected.lock);
	table_close(inspected.heap, inspected.lock);
}
