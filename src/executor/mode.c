/*
 * mode.c
 *	  Whether a search may approximate.
 *
 * The planner keeps hnswf.approximate_cursors to the outermost level of a
 *SELECT.  But that SELECT may fill a table, be the body of an SQL function, or
 *be run on behalf of a statement that writes, and only the executor can tell.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "base/compat.h"
#include "executor/mode.h"

static ExecutorRun_hook_type next_run_hook;

/* The running statements that need every row of their searches. */
static int exact_statements;

static bool
needs_every_row(const QueryDesc *query)
{
	CommandDest destination = query->dest->mydest;

	return query->operation != CMD_SELECT ||
		   query->plannedstmt->hasModifyingCTE || destination == DestIntoRel ||
		   destination == DestTransientRel || destination == DestSQLFunction;
}

static void
run_executor(QueryDesc *query, ScanDirection direction,
			 uint64 count HNSWF_RUN_ONCE_PARAMETER)
{
	if (!hnswf_approximate_cursors || !needs_every_row(query))
	{
		next_run_hook(query, direction, count HNSWF_RUN_ONCE_ARGUMENT);
		return;
	}

	exact_statements++;
	PG_TRY();
	{
		next_run_hook(query, direction, count HNSWF_RUN_ONCE_ARGUMENT);
	}
	PG_FINALLY();
	{
		exact_statements--;
	}
	PG_END_TRY();
}

void
hnswf_install_executor_hook(void)
{
	next_run_hook = ExecutorRun_hook ? ExecutorRun_hook : standard_ExecutorRun;
	ExecutorRun_hook = run_executor;
}

bool
hnswf_may_approximate(HnswfSearchMode mode, const HnswfSettings *settings)
{
	if (mode == HNSWF_MODE_OPEN_ENDED &&
		(!hnswf_approximate_cursors || exact_statements > 0))
		return false;
	return mode != HNSWF_MODE_EXACT && hnswf_settings_approximate(settings);
}
