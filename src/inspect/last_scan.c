/*
 * last_scan.c
 *	  hnswf_last_scan(): what this connection's last ordered scan did.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "am/scan.h"
#include "executor/explain.h"

enum
{
	COLUMN_INDEX,
	COLUMN_APPROXIMATE,
	COLUMN_STRATEGY,
	COLUMN_FINAL_STRATEGY,

	/* From here on, only for those who may see the scan's work. */
	COLUMN_ESTIMATED_SELECTIVITY,
	COLUMN_OBSERVED_SELECTIVITY,
	COLUMN_DISTANCES,
	COLUMN_NEIGHBOR_LISTS,
	COLUMN_CELLS,
	COLUMN_HEAP_FETCHES,
	COLUMNS
};

static void
put_report(ReturnSetInfo *result, const HnswfScanReport *report)
{
	Datum values[COLUMNS] = {
		[COLUMN_INDEX] = ObjectIdGetDatum(report->index),
		[COLUMN_APPROXIMATE] = BoolGetDatum(report->approximate),
		[COLUMN_STRATEGY] =
			CStringGetTextDatum(hnswf_strategy_name(report->strategy)),
		[COLUMN_FINAL_STRATEGY] =
			CStringGetTextDatum(hnswf_strategy_name(report->final_strategy)),
		[COLUMN_ESTIMATED_SELECTIVITY] =
			Float8GetDatum(report->estimated_selectivity),
		[COLUMN_OBSERVED_SELECTIVITY] = Float8GetDatum(
			(double) report->keys_passed / Max(report->keys_tested, 1)),
		[COLUMN_DISTANCES] = Int64GetDatum(report->distances),
		[COLUMN_NEIGHBOR_LISTS] = Int64GetDatum(report->lists),
		[COLUMN_CELLS] = Int64GetDatum(report->cells),
		[COLUMN_HEAP_FETCHES] = Int64GetDatum(report->heap_fetches)};
	bool nulls[COLUMNS] = {[COLUMN_OBSERVED_SELECTIVITY] =
							   report->keys_tested == 0};

	if (!hnswf_may_show_work(report->index))
	{
		for (int i = COLUMN_ESTIMATED_SELECTIVITY; i < COLUMNS; i++)
			nulls[i] = true;
	}
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

PG_FUNCTION_INFO_V1(hnswf_last_scan);

Datum
hnswf_last_scan(PG_FUNCTION_ARGS)
{
	const HnswfScanReport *report = hnswf_last_scan_report();

	InitMaterializedSRF(fcinfo, 0);
	if (report)
		put_report((ReturnSetInfo *) fcinfo->resultinfo, report);
	return (Datum) 0;
}
