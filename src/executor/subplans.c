/*
 * subplans.c
 *	  Keeping the hash tables of a scan's subqueries up to date.
 *
 * The scans of partitions each have a hash table for an IN (SELECT ...), but
 * they share the subquery's PlanState.  Core rebuilds a table if that has
 * changed parameters, and the first rebuild clears them.  Under a Merge Append
 * the scans take turns, so the others could keep the table of an earlier outer
 * row.  So we remember which of ours are stale, and mark their subqueries as
 * changed whenever it is our turn.
 */
#include "postgres.h"

#include "executor/subplans.h"

typedef struct StaleSubPlan
{
	PlanState *subquery;
	bool marked; /* by us, in this turn */
} StaleSubPlan;

static bool
is_listed(List *stale, const PlanState *subquery)
{
	ListCell *cell;

	foreach(cell, stale)
	{
		if (((StaleSubPlan *) lfirst(cell))->subquery == subquery)
			return true;
	}
	return false;
}

void
hnswf_note_stale_subplans(List **stale, const PlanState *scan,
						  const Bitmapset *changed)
{
	ListCell *cell;

	foreach(cell, scan->subPlan)
	{
		SubPlanState *subplan = lfirst(cell);
		StaleSubPlan *entry;

		if (subplan->hashtable == NULL ||
			!bms_overlap(subplan->planstate->plan->extParam, changed) ||
			is_listed(*stale, subplan->planstate))
			continue;
		entry = palloc0(sizeof(StaleSubPlan));
		entry->subquery = subplan->planstate;
		*stale = lappend(*stale, entry);
	}
}

void
hnswf_mark_stale_subplans(List *stale)
{
	ListCell *cell;

	foreach(cell, stale)
	{
		StaleSubPlan *entry = lfirst(cell);

		entry->marked = entry->subquery->chgParam == NULL;
		if (entry->marked)
			entry->subquery->chgParam =
				bms_copy(entry->subquery->plan->extParam);
	}
}

/* A mark that stayed would make the other scans rebuild at every turn. */
void
hnswf_unmark_stale_subplans(List **stale)
{
	ListCell *cell;

	foreach(cell, *stale)
	{
		StaleSubPlan *entry = lfirst(cell);

		if (entry->subquery->chgParam == NULL)
		{
			pfree(entry);
			*stale = foreach_delete_current(*stale, cell);
		}
		else if (entry->marked)
		{
			bms_free(entry->subquery->chgParam);
			entry->subquery->chgParam = NULL;
		}
	}
}
