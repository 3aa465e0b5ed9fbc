/*
 * verify.c
 *	  hnswf_verify(): looking for damage in an index that is in use.
 *
 * It takes only the locks of a query, so it checks only what is true between
 * any two WAL records.  That is also what a crash leaves and a standby sees.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "inspect/open.h"
#include "inspect/verify.h"
#include "store/checkpages.h"
#include "store/handle.h"

/* An index may leave out old versions of rows that were updated before it. */
static void
check_snapshot_can_use(Relation index, Snapshot snapshot)
{
	if (IsolationUsesXactSnapshot() && index->rd_index->indcheckxmin &&
		!TransactionIdPrecedes(
			HeapTupleHeaderGetXmin(index->rd_indextuple->t_data),
			snapshot->xmin))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("index \"%s\" is too new for this transaction's "
					   "snapshot",
					   RelationGetRelationName(index)));
}

static void
verify_index(HnswfInspected inspected, bool heapallindexed)
{
	Snapshot snapshot = InvalidSnapshot;
	HnswfStore *store;

	if (heapallindexed)
	{
		snapshot = RegisterSnapshot(GetTransactionSnapshot());
		check_snapshot_can_use(inspected.index, snapshot);
	}

	/* What this backend has cached would hide damage to its source. */
	hnswf_store_forget(RelationGetRelid(inspected.index));
	store = hnswf_store_open(inspected.index);

	hnswf_check_pages(store);
	hnswf_verify_contents(store);
	hnswf_verify_rows(store, inspected.heap, snapshot);
	UnregisterSnapshot(snapshot);
}

/* The index's expressions must not get the privileges of a superuser. */
static void
verify_as_owner(HnswfInspected inspected, bool heapallindexed)
{
	int nest_level = NewGUCNestLevel();
	Oid user;
	int security;

	GetUserIdAndSecContext(&user, &security);
	SetUserIdAndSecContext(inspected.heap->rd_rel->relowner,
						   security | SECURITY_RESTRICTED_OPERATION);
	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET,
					  PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);

	verify_index(inspected, heapallindexed);

	AtEOXact_GUC(false, nest_level);
	SetUserIdAndSecContext(user, security);
}

PG_FUNCTION_INFO_V1(hnswf_verify);

Datum
hnswf_verify(PG_FUNCTION_ARGS)
{
	HnswfInspected inspected =
		hnswf_inspect_open(PG_GETARG_OID(0), InvalidOid, AccessShareLock);
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "hnswf verify", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	verify_as_owner(inspected, PG_GETARG_BOOL(1));

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	hnswf_inspect_close(inspected);
	PG_RETURN_VOID();
}
