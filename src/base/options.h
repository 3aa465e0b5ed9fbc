/*
 * options.h
 *	  Settings and index options.
 */
#ifndef HNSWF_OPTIONS_H
#define HNSWF_OPTIONS_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

#define HNSWF_MIN_M 2
#define HNSWF_MAX_M 100
#define HNSWF_MAX_LINK_COLUMNS 4

/* The most arrays of keys that the filter columns of one index may need. */
#define HNSWF_MAX_PLANES 256

typedef enum HnswfStrategy
{
	HNSWF_AUTO,
	HNSWF_GATE,
	HNSWF_ACORN,
	HNSWF_FUSED,
	HNSWF_LINKED,
	HNSWF_SWEEP,
	HNSWF_EXACT,
	HNSWF_POST
} HnswfStrategy;

#define HNSWF_NUM_STRATEGIES (HNSWF_POST + 1)

typedef enum HnswfAcornExpansion
{
	HNSWF_ACORN_LAZY,
	HNSWF_ACORN_EAGER,
	HNSWF_ACORN_BUDGET
} HnswfAcornExpansion;

/* What CREATE INDEX ... WITH asked for. */
typedef struct HnswfOptions
{
	int32 vl_len_;
	int m;
	int ef_construction;
	int bits; /* 0 is automatic */
	int seed;
	int signature_bytes; /* 0 leaves it to the type */
	int link_columns;	 /* offset of the string */
} HnswfOptions;

/* The settings that steer an approximate search. */
typedef struct HnswfSettings
{
	double target_recall;
	int ef_search;
	HnswfStrategy strategy;
	bool enable_sweep;
	HnswfAcornExpansion acorn_expansion;
} HnswfSettings;

extern bool hnswf_approximate_cursors;
extern bool hnswf_unpinned_reads;

/* A search reads them once, so that a function that it calls cannot sway it. */
extern HnswfSettings hnswf_current_settings(void);

/* Do they leave any room for approximation? */
extern bool hnswf_settings_approximate(const HnswfSettings *settings);

extern void hnswf_define_options(void);
extern bytea *hnswf_parse_options(Datum reloptions, bool validate);
extern const HnswfOptions *hnswf_options(Relation index);

/* The names in a value of link_columns.  Raises an error for a bad list. */
extern List *hnswf_split_column_names(const char *value);

/* False when TRUNCATE, REINDEX or a new partition repeats an old definition. */
extern bool hnswf_is_being_defined(Relation index);

extern const char *hnswf_strategy_name(HnswfStrategy strategy);

#endif
