/*
 * linkoption.c
 *	  Finding the columns that the option link_columns names.
 *
 * Renaming a column changes neither the option nor the index's own attribute,
 * so a name may be the table's or the index's.  When ALTER COLUMN TYPE then
 * drops the index and defines it again, it is neither; so we note what the
 * names meant as the old index goes, and correct the option of the new one.
 *
 * That happens as the index enters the catalog, since no build follows if it is
 * partitioned or keeps the old pages.  It cannot happen at the rename, which
 * does not load this library.
 */
#include "postgres.h"

#include "access/amapi.h"
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/objectaccess.h"
#include "catalog/partition.h"
#include "nodes/makefuncs.h"
#include "tcop/pquery.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/linkoption.h"
#include "base/options.h"

/* A name in the option of an index that this transaction has dropped. */
typedef struct FormerName
{
	Oid table;
	const char *name;
	AttrNumber column; /* of the table; 0 if unknown or an expression */
} FormerName;

static object_access_hook_type previous_access_hook;
static ProcessUtility_hook_type next_utility_hook;
static List *former_names; /* in TopTransactionContext */

/* Did core copy the latest CREATE INDEX from an index, as for LIKE? */
static bool definition_is_copied;

static List *
linked_names(Relation index)
{
	const HnswfOptions *options = hnswf_options(index);

	if (options->link_columns == 0)
		return NIL;
	return hnswf_split_column_names(
		GET_STRING_RELOPTION(options, link_columns));
}

/* The filter column of the index that holds a column of the table, or 0. */
static int
filter_column_of(Relation index, AttrNumber column)
{
	for (int i = 1; i < index->rd_index->indnatts && column > 0; i++)
		if (index->rd_index->indkey.values[i] == column)
			return i + 1;
	return 0;
}

/* The filter column that has this name in the table or in the index, or 0. */
static int
find_filter_column(Relation index, const char *name)
{
	int attno =
		filter_column_of(index, get_attnum(index->rd_index->indrelid, name));

	if (attno == 0)
		attno = get_attnum(RelationGetRelid(index), name);
	return attno > 1 ? attno : 0;
}

static void
report_unknown_name(int level, Relation index, const char *name)
{
	ereport(
		level, errcode(ERRCODE_UNDEFINED_COLUMN),
		errmsg("linked column \"%s\" is not a filter column of index \"%s\"",
			   name, RelationGetRelationName(index)),
		errhint("List it after the vector, or correct \"link_columns\"."));
}

static void
forget_names(void *arg)
{
	former_names = NIL;
}

static void
remember_name(Relation index, const char *name)
{
	int attno = find_filter_column(index, name);
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	FormerName *former = palloc(sizeof(FormerName));

	if (former_names == NIL)
	{
		MemoryContextCallback *callback =
			palloc0(sizeof(MemoryContextCallback));

		callback->func = forget_names;
		MemoryContextRegisterResetCallback(TopTransactionContext, callback);
	}
	former->table = index->rd_index->indrelid;
	former->name = pstrdup(name);
	former->column = attno > 0 ? index->rd_index->indkey.values[attno - 1] : 0;
	former_names = lappend(former_names, former);
	MemoryContextSwitchTo(caller);
}

/*
 * What the filter column that had this name is called now, or NULL.  The new
 * index of a partition gets its option from an ancestor's old one.
 */
static const char *
present_name(Relation index, const char *name)
{
	Oid table = index->rd_index->indrelid;
	List *tables = lappend_oid(get_partition_ancestors(table), table);
	ListCell *cell;

	foreach(cell, former_names)
	{
		const FormerName *former = lfirst(cell);
		const char *present;

		if (!list_member_oid(tables, former->table) ||
			strcmp(former->name, name) != 0)
			continue;
		present = get_attname(former->table, former->column, true);
		if (present != NULL && find_filter_column(index, present) != 0)
			return present;
	}
	return NULL;
}

static char *
join_names(List *names)
{
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach(cell, names)
		appendStringInfo(&text, "%s%s", text.len > 0 ? ", " : "",
						 quote_identifier(lfirst(cell)));
	return text.data;
}

/* No other transaction can see the index yet. */
static void
store_option(Relation index, List *names)
{
	Relation catalog = table_open(RelationRelationId, RowExclusiveLock);
	HeapTuple tuple =
		SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(RelationGetRelid(index)));
	DefElem *option =
		makeDefElem("link_columns", (Node *) makeString(join_names(names)), -1);
	int column = Anum_pg_class_reloptions;
	bool isnull;
	Datum options;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for relation %u",
			 RelationGetRelid(index));
	options = heap_getattr(tuple, column, RelationGetDescr(catalog), &isnull);
	Assert(!isnull);
	options = transformRelOptions(options, list_make1(option), NULL, NULL,
								  false, false);
	tuple = heap_modify_tuple_by_cols(tuple, RelationGetDescr(catalog), 1,
									  &column, &options, &isnull);
	CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	table_close(catalog, RowExclusiveLock);
}

/* Replaces the names that only a dropped index could explain. */
static void
update_names(Relation index)
{
	List *names = linked_names(index);
	bool changed = false;
	ListCell *cell;

	foreach(cell, names)
	{
		const char *present = find_filter_column(index, lfirst(cell)) == 0
								  ? present_name(index, lfirst(cell))
								  : NULL;

		if (present != NULL)
		{
			lfirst(cell) = pstrdup(present);
			changed = true;
		}
	}
	if (changed)
		store_option(index, names);
}

static void
check_names(Relation index)
{
	ListCell *cell;

	foreach(cell, linked_names(index))
		if (find_filter_column(index, lfirst(cell)) == 0)
			report_unknown_name(ERROR, index, lfirst(cell));
}

/*
 * Does the new index repeat an old definition?  ALTER COLUMN TYPE marks it as
 * internal, a dump turns check_function_bodies off, and REINDEX CONCURRENTLY is
 * always the client's own statement.
 */
static bool
repeats_definition(Relation index, bool is_internal)
{
	return is_internal || definition_is_copied ||
		   index->rd_rel->relispartition || !check_function_bodies ||
		   (ActivePortal != NULL && ActivePortal->commandTag == CMDTAG_REINDEX);
}

/*
 * Only a new definition may fail for a name.  For an old one, a slower index is
 * better than a failed statement, and the build warns.
 */
static void
index_created(Oid object, bool is_internal)
{
	Relation index;

	/* Core does this next.  Until then, the index has no columns or options. */
	CommandCounterIncrement();

	index = index_open(object, NoLock);
	if (repeats_definition(index, is_internal))
		update_names(index);
	else
		check_names(index);
	index_close(index, NoLock);
}

static void
index_dropped(Oid object)
{
	Relation index = index_open(object, NoLock);
	ListCell *cell;

	foreach(cell, linked_names(index))
		remember_name(index, lfirst(cell));
	index_close(index, NoLock);
}

/* Asks the relation cache, which alone knows a relation that is being made. */
static bool
is_hnswf_index(Oid object)
{
	Relation relation = RelationIdGetRelation(object);
	char kind;
	Oid method;

	if (!RelationIsValid(relation))
		return false;
	kind = relation->rd_rel->relkind;
	method = relation->rd_rel->relam;
	RelationClose(relation);
	return (kind == RELKIND_INDEX || kind == RELKIND_PARTITIONED_INDEX) &&
		   GetIndexAmRoutineByAmId(method, false)->amoptions ==
			   hnswf_parse_options;
}

static void
watch_indexes(ObjectAccessType access, Oid class, Oid object, int part,
			  void *arg)
{
	if (previous_access_hook)
		previous_access_hook(access, class, object, part, arg);
	if (class != RelationRelationId || part != 0)
		return;

	if (access == OAT_POST_CREATE && is_hnswf_index(object))
		index_created(object, ((ObjectAccessPostCreate *) arg)->is_internal);
	else if (access == OAT_DROP &&
			 (((ObjectAccessDrop *) arg)->dropflags &
			  PERFORM_DELETION_INTERNAL) &&
			 is_hnswf_index(object))
		index_dropped(object);
}

/* To copy a definition core opens the index, so we are loaded in time. */
static void
watch_definitions(PlannedStmt *plan, const char *text, bool read_only_tree,
				  ProcessUtilityContext context, ParamListInfo params,
				  QueryEnvironment *environment, DestReceiver *receiver,
				  QueryCompletion *completion)
{
	if (IsA(plan->utilityStmt, IndexStmt))
		definition_is_copied = ((IndexStmt *) plan->utilityStmt)->transformed;
	next_utility_hook(plan, text, read_only_tree, context, params, environment,
					  receiver, completion);
}

void
hnswf_link_option_init(void)
{
	previous_access_hook = object_access_hook;
	object_access_hook = watch_indexes;
	next_utility_hook =
		ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = watch_definitions;
}

int
hnswf_link_columns(Relation index, AttrNumber *attnos)
{
	List *distinct = NIL;
	ListCell *cell;

	foreach(cell, linked_names(index))
	{
		int attno = find_filter_column(index, lfirst(cell));

		if (attno == 0)
			report_unknown_name(WARNING, index, lfirst(cell));
		else
			distinct = list_append_unique_int(distinct, attno);
	}
	foreach(cell, distinct)
		attnos[foreach_current_index(cell)] = (AttrNumber) lfirst_int(cell);
	return list_length(distinct);
}
