/*
 * mode.c
 *	  Whether a search may approximate.
 *
 * The planner keeps hnswf.approximate_cursors to the outermost level of a
 * SELECT.  But that SELECT may fill a table, or be part of a function whose
 * caller needs every row, and only the executor can tell.  So a query may omit
 * rows only if we see that they go straight to the client.  Its callers are no
 * guide, since they may have started before the library was loaded.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "tcop/utility.h"
#include "utils/portal.h"

#include "base/compat.h"
#include "executor/mode.h"

/* A utility statement that the client sent, and where its rows go. */
typedef struct ClientCommand
{
	const Node *statement;
	const DestReceiver *receiver;
} ClientCommand;

static ExecutorRun_hook_type next_run_hook;
static ProcessUtility_hook_type next_utility_hook;

/* The innermost running utility statement, if that is the client's. */
static ClientCommand client_command;

/* Of the innermost running query.  With none, plans are made for a client. */
static bool needs_every_row;

/* Is this the command's own query, and not one of a function that it calls? */
static bool
is_query_of(const ClientCommand *command, const QueryDesc *query)
{
	Portal cursor;

	switch (nodeTag(command->statement))
	{
		case T_FetchStmt:
			cursor = GetPortalByName(
				((const FetchStmt *) command->statement)->portalname);
			return cursor != NULL && cursor->queryDesc == query;
		case T_ExecuteStmt:
			return query->dest == command->receiver;
		case T_ExplainStmt:
			return query->dest == None_Receiver &&
				   query->instrument_options != 0;
		default:
			return false;
	}
}

/* hnswf_recall() stands in for a client, with a copy of None_Receiver. */
static bool
measures_recall(const DestReceiver *receiver)
{
	return receiver != None_Receiver &&
		   receiver->rStartup == None_Receiver->rStartup &&
		   receiver->mydest == DestNone;
}

static bool
serves_client(const QueryDesc *query)
{
	if (query->operation != CMD_SELECT || query->plannedstmt->hasModifyingCTE)
		return false;
	return query->dest->mydest == DestRemote ||
		   query->dest->mydest == DestRemoteExecute ||
		   measures_recall(query->dest) ||
		   (client_command.statement && is_query_of(&client_command, query));
}

static void
run_executor(QueryDesc *query, ScanDirection direction,
			 uint64 count HNSWF_RUN_ONCE_PARAMETER)
{
	bool outer = needs_every_row;

	needs_every_row = !serves_client(query);
	PG_TRY();
	{
		next_run_hook(query, direction, count HNSWF_RUN_ONCE_ARGUMENT);
	}
	PG_FINALLY();
	{
		needs_every_row = outer;
	}
	PG_END_TRY();
}

static void
run_utility(PlannedStmt *plan, const char *text, bool read_only_tree,
			ProcessUtilityContext context, ParamListInfo params,
			QueryEnvironment *environment, DestReceiver *receiver,
			QueryCompletion *completion)
{
	ClientCommand outer = client_command;

	client_command.statement =
		context == PROCESS_UTILITY_TOPLEVEL ? plan->utilityStmt : NULL;
	client_command.receiver = receiver;
	PG_TRY();
	{
		next_utility_hook(plan, text, read_only_tree, context, params,
						  environment, receiver, completion);
	}
	PG_FINALLY();
	{
		client_command = outer;
	}
	PG_END_TRY();
}

void
hnswf_install_executor_hook(void)
{
	next_run_hook = ExecutorRun_hook ? ExecutorRun_hook : standard_ExecutorRun;
	ExecutorRun_hook = run_executor;
	next_utility_hook =
		ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = run_utility;
}

bool
hnswf_may_approximate(HnswfSearchMode mode, const HnswfSettings *settings)
{
	if (mode == HNSWF_MODE_OPEN_ENDED &&
		(!hnswf_approximate_cursors || needs_every_row))
		return false;
	return mode != HNSWF_MODE_EXACT && hnswf_settings_approximate(settings);
}
