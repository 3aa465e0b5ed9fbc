/*
 * options.c
 *	  Settings and index options.
 */
#include "postgres.h"

#include "access/reloptions.h"
#include "utils/guc.h"
#include "utils/rel.h"
#include "utils/varlena.h"

#include "base/compat.h"
#include "base/options.h"
#include "base/testhook.h"

/* Calibration cannot see so few misses. */
#define MAX_APPROXIMATE_RECALL 0.999

static double target_recall_setting = 0.95;
static int ef_search_setting = 0;
static int strategy_setting = HNSWF_AUTO;
static bool enable_sweep_setting = true;
static int acorn_expansion_setting = HNSWF_ACORN_LAZY;
bool hnswf_approximate_cursors = false;
bool hnswf_unpinned_reads = true;

static const struct config_enum_entry strategies[] = {
	[HNSWF_AUTO] = {"auto", HNSWF_AUTO, false},
	[HNSWF_GATE] = {"gate", HNSWF_GATE, false},
	[HNSWF_ACORN] = {"acorn", HNSWF_ACORN, false},
	[HNSWF_FUSED] = {"fused", HNSWF_FUSED, false},
	[HNSWF_LINKED] = {"linked", HNSWF_LINKED, false},
	[HNSWF_SWEEP] = {"sweep", HNSWF_SWEEP, false},
	[HNSWF_EXACT] = {"exact", HNSWF_EXACT, false},
	[HNSWF_POST] = {"post", HNSWF_POST, false},
	{NULL, 0, false}};

static const struct config_enum_entry expansions[] = {
	{"lazy", HNSWF_ACORN_LAZY, false},
	{"eager", HNSWF_ACORN_EAGER, false},
	{"budget", HNSWF_ACORN_BUDGET, false},
	{NULL, 0, false}};

static const HnswfOptions defaults = {.m = 16, .ef_construction = 64};

/*
 * The library may be loaded in parallel mode, by a function's first query.
 * Without this flag, the values that the session had set would then be lost.
 */
#define SETTING_FLAGS GUC_ALLOW_IN_PARALLEL

static relopt_kind option_kind;

static void
define_settings(void)
{
	DefineCustomRealVariable(
		"hnswf.target_recall", "Sets the mean recall that searches aim at.",
		"1 makes every search exact.", &target_recall_setting, 0.95, 0.01, 1.0,
		PGC_USERSET, SETTING_FLAGS | GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"hnswf.ef_search", "Sets the beam width of graph traversals.",
		"0 derives it from hnswf.target_recall.", &ef_search_setting, 0, 0,
		100000, PGC_USERSET, SETTING_FLAGS | GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomEnumVariable("hnswf.strategy", "Forces a search strategy.",
							 NULL, &strategy_setting, HNSWF_AUTO, strategies,
							 PGC_USERSET, SETTING_FLAGS | GUC_EXPLAIN, NULL,
							 NULL, NULL);
	DefineCustomBoolVariable("hnswf.enable_sweep",
							 "Lets searches choose the sweep strategy.", NULL,
							 &enable_sweep_setting, true, PGC_USERSET,
							 SETTING_FLAGS | GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomEnumVariable(
		"hnswf.acorn_expansion", "Sets when ACORN crosses failing neighbors.",
		NULL, &acorn_expansion_setting, HNSWF_ACORN_LAZY, expansions,
		PGC_USERSET, SETTING_FLAGS | GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"hnswf.approximate_cursors", "Lets scans without a LIMIT approximate.",
		"They stay sorted by dropping the rows that they find late.",
		&hnswf_approximate_cursors, false, PGC_USERSET,
		SETTING_FLAGS | GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomBoolVariable("hnswf.unpinned_reads",
							 "Lets searches steer by unpinned buffers.", NULL,
							 &hnswf_unpinned_reads, true, PGC_USERSET,
							 SETTING_FLAGS, NULL, NULL, NULL);
	hnswf_define_test_settings();
	MarkGUCPrefixReserved("hnswf");
}

HnswfSettings
hnswf_current_settings(void)
{
	return (HnswfSettings){target_recall_setting, ef_search_setting,
						   strategy_setting, enable_sweep_setting,
						   acorn_expansion_setting};
}

bool
hnswf_settings_approximate(const HnswfSettings *settings)
{
	return settings->target_recall <= MAX_APPROXIMATE_RECALL &&
		   settings->strategy != HNSWF_EXACT;
}

List *
hnswf_split_column_names(const char *value)
{
	List *names;

	if (!SplitIdentifierString(pstrdup(value), ',', &names) ||
		list_length(names) > HNSWF_MAX_LINK_COLUMNS)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for option \"link_columns\": \"%s\"", value),
			errdetail(
				"Valid values are lists of up to %d column names, separated by commas.",
				HNSWF_MAX_LINK_COLUMNS));
	return names;
}

static void
check_link_columns(const char *value)
{
	if (value != NULL)
		hnswf_split_column_names(value);
}

void
hnswf_define_options(void)
{
	define_settings();

	option_kind = add_reloption_kind();
	add_int_reloption(option_kind, "m", "Neighbors of a node in upper layers",
					  defaults.m, HNSWF_MIN_M, HNSWF_MAX_M,
					  AccessExclusiveLock);
	add_int_reloption(option_kind, "ef_construction",
					  "Beam width when linking a row", defaults.ef_construction,
					  4, 1000, ShareUpdateExclusiveLock);
	add_int_reloption(option_kind, "bits", "Bits for each dimension of a code",
					  defaults.bits, 0, 32, AccessExclusiveLock);
	add_int_reloption(option_kind, "seed", "Seed of every random choice",
					  defaults.seed, 0, INT_MAX, AccessExclusiveLock);
	add_int_reloption(option_kind, "signature_bytes",
					  "Key width for array, jsonb and tsvector columns",
					  defaults.signature_bytes, 0, 256, AccessExclusiveLock);
	add_string_reloption(option_kind, "link_columns",
						 "Filter columns whose values get graphs of their own",
						 NULL, check_link_columns, AccessExclusiveLock);
}

static void
check_options(const HnswfOptions *options)
{
	if (options->bits != 0 && options->bits != 4 && options->bits != 8 &&
		options->bits != 32)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for option \"bits\": %d", options->bits),
				errdetail("Valid values are 4, 8 and 32."));
	if (options->signature_bytes % 8 != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for option \"signature_bytes\": %d",
					   options->signature_bytes),
				errdetail("Valid values are multiples of 8."));
}

#define OPTION(name, type)                                                     \
	{                                                                          \
#name, type, offsetof(HnswfOptions, name)                              \
	}

bytea *
hnswf_parse_options(Datum reloptions, bool validate)
{
	static const relopt_parse_elt table[] = {
		OPTION(m, RELOPT_TYPE_INT),
		OPTION(ef_construction, RELOPT_TYPE_INT),
		OPTION(bits, RELOPT_TYPE_INT),
		OPTION(seed, RELOPT_TYPE_INT),
		OPTION(signature_bytes, RELOPT_TYPE_INT),
		OPTION(link_columns, RELOPT_TYPE_STRING)};
	HnswfOptions *options =
		build_reloptions(reloptions, validate, option_kind,
						 sizeof(HnswfOptions), table, lengthof(table));

	if (validate && options != NULL)
		check_options(options);
	return (bytea *) options;
}

/* The result is only good until the next catalog access. */
const HnswfOptions *
hnswf_options(Relation index)
{
	return index->rd_options ? (HnswfOptions *) index->rd_options : &defaults;
}

bool
hnswf_is_being_defined(Relation index)
{
	/* A concurrent build runs in a later transaction than its CREATE INDEX. */
	return !index->rd_rel->relispartition &&
		   (index->rd_createSubid != InvalidSubTransactionId ||
			!index->rd_index->indisvalid);
}

const char *
hnswf_strategy_name(HnswfStrategy strategy)
{
	return strategies[strategy].name;
}
