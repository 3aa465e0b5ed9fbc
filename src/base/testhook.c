/*
 * testhook.c
 *	  Fault injection, compiled in only with -DHNSWF_TEST_HOOKS.
 */
#include "postgres.h"

#include "base/testhook.h"

#ifdef HNSWF_TEST_HOOKS

#include <limits.h>
#include <signal.h>

#include "access/xlog.h"
#include "common/pg_prng.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/guc.h"

typedef enum TestAction
{
	TEST_ERROR,
	TEST_CRASH,
	TEST_PAUSE
} TestAction;

static const struct config_enum_entry actions[] = {{"error", TEST_ERROR, false},
												   {"crash", TEST_CRASH, false},
												   {"pause", TEST_PAUSE, false},
												   {NULL, 0, false}};

static char *point;
static int action = TEST_ERROR;
static int skip;
static double garbage;
static bool slow_reads;

/* Times the point was reached since it or the number to skip was set. */
static int64 hits;

static void
assign_point(const char *value, void *extra)
{
	hits = 0;
}

static void
assign_skip(int value, void *extra)
{
	hits = 0;
}

void
hnswf_define_test_settings(void)
{
	DefineCustomStringVariable("hnswf.test_point", "Where to inject a fault.",
							   NULL, &point, "", PGC_SUSET, 0, NULL,
							   assign_point, NULL);
	DefineCustomEnumVariable("hnswf.test_action", "The fault to inject.", NULL,
							 &action, TEST_ERROR, actions, PGC_SUSET, 0, NULL,
							 NULL, NULL);
	DefineCustomIntVariable("hnswf.test_skip", "Hits to let pass first.", NULL,
							&skip, 0, 0, INT_MAX, PGC_SUSET, 0, NULL,
							assign_skip, NULL);
	DefineCustomRealVariable(
		"hnswf.test_garbage", "Fraction of unpinned reads that are random.",
		NULL, &garbage, 0, 0, 1, PGC_SUSET, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"hnswf.test_slow_reads", "Take every read for a slow one.", NULL,
		&slow_reads, false, PGC_SUSET, 0, NULL, NULL, NULL);
}

void
hnswf_test_point(const char *name)
{
	if (strcmp(name, point) != 0 || hits++ != skip)
		return;

	if (action == TEST_PAUSE)
	{
		DirectFunctionCall1(pg_advisory_lock_shared_int8, Int64GetDatum(1));
		DirectFunctionCall1(pg_advisory_unlock_shared_int8, Int64GetDatum(1));
		return;
	}
	if (action == TEST_CRASH)
	{
		XLogFlush(XactLastRecEnd);
		elog(LOG, "injected crash at \"%s\"", name);
		kill(MyProcPid, SIGKILL);
	}
	elog(ERROR, "injected error at \"%s\"", name);
}

bool
hnswf_test_slow_reads(bool measured)
{
	return measured || slow_reads;
}

const char *
hnswf_test_garble(const char *page)
{
	static uint64 noise[2 * BLCKSZ / sizeof(uint64)];
	static pg_prng_state random;

	if (garbage == 0)
		return page;

	if (noise[0] == 0)
	{
		pg_prng_seed(&random, 1);
		for (int i = 0; i < lengthof(noise); i++)
			noise[i] = pg_prng_uint64(&random);
	}
	if (pg_prng_double(&random) >= garbage)
		return page;
	return (
		const char *) &noise[pg_prng_uint32(&random) % (lengthof(noise) / 2)];
}

#endif
