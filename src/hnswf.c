/*
 * hnswf.c
 *	  Module load, and the table of access method callbacks.
 */
#include "postgres.h"

#include "access/amapi.h"
#include "commands/vacuum.h"
#include "fmgr.h"

#include "am/insert.h"
#include "am/scan.h"
#include "am/vacuum.h"
#include "am/validate.h"
#include "base/linkoption.h"
#include "base/options.h"
#include "build/build.h"
#include "planner/cost.h"
#include "planner/hooks.h"
#include "vector/kernel.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	hnswf_choose_kernels();
	hnswf_define_options();
	hnswf_link_option_init();
	hnswf_planner_init();
}

PG_FUNCTION_INFO_V1(hnswf_handler);

Datum
hnswf_handler(PG_FUNCTION_ARGS)
{
	IndexAmRoutine *routine = makeNode(IndexAmRoutine);

	routine->amsupport = 1;
	routine->amcanorderbyop = true;
	routine->amcanmulticol = true;
	routine->amoptionalkey = true;
	routine->amsearcharray = true;
	routine->amsearchnulls = true;
	routine->amusemaintenanceworkmem = true;
	routine->amparallelvacuumoptions =
		VACUUM_OPTION_PARALLEL_BULKDEL | VACUUM_OPTION_PARALLEL_CLEANUP;

	routine->ambuild = hnswf_build;
	routine->ambuildempty = hnswf_buildempty;
	routine->ambuildphasename = hnswf_buildphasename;
	routine->aminsert = hnswf_insert;
	routine->ambulkdelete = hnswf_bulkdelete;
	routine->amvacuumcleanup = hnswf_vacuumcleanup;
	routine->amcostestimate = hnswf_costestimate;
	routine->amoptions = hnswf_parse_options;
	routine->amvalidate = hnswf_validate;
	routine->ambeginscan = hnswf_beginscan;
	routine->amrescan = hnswf_rescan;
	routine->amgettuple = hnswf_gettuple;
	routine->amendscan = hnswf_endscan;

	PG_RETURN_POINTER(routine);
}
