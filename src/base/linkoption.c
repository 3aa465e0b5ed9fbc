/*
 * linkoption.c
 *	  Finding the columns that the option link_columns names.
 *
 * Renaming a column changes neither the option nor the index's own attribute,
 * so a name may be the table's or the index's.  When ALTER COLUMN TYPE then
 * drops the index and defines it again, it is neither; so we note what the
 * names meant as the old index goes.
 */
#include "postgres.h"

#include "access/amapi.h"
#include "access/genam.h"
#include "access/reloptions.h"
#include "catalog/dependency.h"
#include "catalog/objectaccess.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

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
static List *former_names; /* in TopTransactionContext */

static List *
linked_names(Relation index)
{
	const HnswfOptions *options = hnswf_options(index);

	if (options->link_columns == 0)
		return NIL;
	return hnswf_split_column_names(
		GET_STRING_RELOPTION(options, link_columns));
}

static void
forget_names(void *arg)
{
	former_names = NIL;
}

static void
remember_name(Relation index, const char *name)
{
	AttrNumber attno = get_attnum(RelationGetRelid(index), name);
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

static void
watch_drops(ObjectAccessType access, Oid class, Oid object, int part, void *arg)
{
	Relation index;
	ListCell *cell;

	if (previous_access_hook)
		previous_access_hook(access, class, object, part, arg);
	if (access != OAT_DROP || class != RelationRelationId || part != 0 ||
		!(((ObjectAccessDrop *) arg)->dropflags & PERFORM_DELETION_INTERNAL) ||
		get_rel_relkind(object) != RELKIND_INDEX)
		return;

	index = index_open(object, NoLock);
	if (index->rd_indam->amoptions == hnswf_parse_options)
		foreach(cell, linked_names(index))
			remember_name(index, lfirst(cell));
	index_close(index, NoLock);
}

void
hnswf_link_option_init(void)
{
	previous_access_hook = object_access_hook;
	object_access_hook = watch_drops;
}

static const FormerName *
find_former_name(Oid table, const char *name)
{
	ListCell *cell;

	foreach(cell, former_names)
	{
		const FormerName *former = lfirst(cell);

		if (former->table == table && strcmp(former->name, name) == 0)
			return former;
	}
	return NULL;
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

/* 0, after a warning, if an old definition's name no longer means anything. */
static int
find_filter_column(Relation index, const char *name)
{
	Oid table = index->rd_index->indrelid;
	const FormerName *former = find_former_name(table, name);
	int attno = filter_column_of(index, get_attnum(table, name));

	if (attno == 0)
		attno = get_attnum(RelationGetRelid(index), name);
	if (attno <= 1 && former != NULL)
		attno = filter_column_of(index, former->column);
	if (attno > 1)
		return attno;

	/*
	 * A dump made after a rename has only the old name.  pg_dump turns this
	 * setting off, and a slower index is better than a failed restore, or a
	 * failed TRUNCATE after it.
	 */
	ereport(
		check_function_bodies && former == NULL && hnswf_is_being_defined(index)
			? ERROR
			: WARNING,
		errcode(ERRCODE_UNDEFINED_COLUMN),
		errmsg("linked column \"%s\" is not a filter column of index \"%s\"",
			   name, RelationGetRelationName(index)),
		errhint("List it after the vector, or correct \"link_columns\"."));
	return 0;
}

int
hnswf_link_columns(Relation index, AttrNumber *attnos)
{
	List *distinct = NIL;
	ListCell *cell;

	foreach(cell, linked_names(index))
		distinct = list_append_unique_int(
			distinct, find_filter_column(index, lfirst(cell)));
	distinct = list_delete_int(distinct, 0);
	foreach(cell, distinct)
		attnos[foreach_current_index(cell)] = (AttrNumber) lfirst_int(cell);
	return list_length(distinct);
}
