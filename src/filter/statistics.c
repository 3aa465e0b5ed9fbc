/*
 * statistics.c
 *	  A column's row of pg_statistic, with its values turned into keys.
 *
 * Each backend converts a row once, so that an estimate at rescan takes a few
 * binary searches and calls no function of the column's type.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "filter/signature.h"
#include "filter/statistics.h"

typedef struct HnswfKeyShare KeyShare;

typedef struct CacheKey
{
	Oid index;
	int32 attno;
} CacheKey;

typedef struct CacheEntry
{
	CacheKey key;
	HnswfColumnStatistics *statistics;
} CacheEntry;

/*
 * Any change empties the whole cache, which takes one step however many
 * partitions there are.  That waits for the next lookup: an entry may be in
 * use.
 */
static MemoryContext cache_context;
static HTAB *cache;
static bool cache_is_valid;

static HnswfKeyShares
make_shares(int room)
{
	return (HnswfKeyShares){0, palloc((room + 1) * sizeof(KeyShare))};
}

static void
add_share(HnswfKeyShares *shares, uint64 key, double share)
{
	shares->items[shares->count++] = (KeyShare){key, share};
}

static int
compare_shares(const void *a, const void *b)
{
	uint64 left = ((const KeyShare *) a)->key;
	uint64 right = ((const KeyShare *) b)->key;

	return (left > right) - (left < right);
}

static void
finish_shares(HnswfKeyShares *shares)
{
	KeyShare *items = shares->items;

	qsort(items, shares->count, sizeof(KeyShare), compare_shares);
	items[0].before = 0;
	for (int i = 0; i < shares->count; i++)
		items[i + 1].before = items[i].before + items[i].share;
}

/* Adds each value's keys, from plane "first" on, to one list for each plane. */
static void
add_values(const HnswfKeyColumn *column, const AttStatsSlot *slot,
		   double even_share, HnswfKeyShares *planes, int first, int count)
{
	uint64 keys[1 + HNSWF_MAX_SIGNATURE_WORDS];

	for (int i = 0; i < slot->nvalues; i++)
	{
		hnswf_column_encode(column, slot->values[i], false, keys);
		for (int plane = 0; plane < count; plane++)
			add_share(&planes[plane], keys[first + plane],
					  i < slot->nnumbers ? slot->numbers[i]
										 : even_share / slot->nvalues);
	}
}

static void
convert_scalars(HnswfColumnStatistics *statistics, const HnswfKeyColumn *column,
				const AttStatsSlot *common, const AttStatsSlot *histogram)
{
	statistics->common = make_shares(common->nvalues);
	statistics->bounds = make_shares(histogram->nvalues);
	add_values(column, common, 0, &statistics->common, 0, 1);
	if (hnswf_scalar_is_ordered(&column->scalar))
		add_values(column, histogram, 0, &statistics->bounds, 0, 1);
	finish_shares(&statistics->common);
	finish_shares(&statistics->bounds);
}

/* The histogram's bounds are as good as a sample of the rare values. */
static void
convert_samples(HnswfColumnStatistics *statistics, const HnswfKeyColumn *column,
				const AttStatsSlot *common, const AttStatsSlot *histogram)
{
	HnswfKeyShares *words = palloc(column->words * sizeof(HnswfKeyShares));

	for (int i = 0; i < column->words; i++)
		words[i] = make_shares(common->nvalues + histogram->nvalues);
	add_values(column, common, 0, words, 1, column->words);
	add_values(column, histogram, statistics->rare_share, words, 1,
			   column->words);
	statistics->samples = words;
	statistics->rare_term_share =
		statistics->rare_share *
		(histogram->nvalues > 0 ? 0.5 / histogram->nvalues : DEFAULT_EQ_SEL);
}

static HnswfTerm
element_term(const HnswfKeyColumn *column, Datum value)
{
	const text *lexeme;

	if (column->kind == HNSWF_COLUMN_ARRAY)
		return hnswf_element_term(hnswf_scalar_key(&column->scalar, value));
	lexeme = DatumGetTextPP(value);
	return hnswf_lexeme_term(VARDATA_ANY(lexeme), VARSIZE_ANY_EXHDR(lexeme));
}

/* The frequencies are among rows that are not NULL, and the least follows. */
static void
convert_terms(HnswfColumnStatistics *statistics, const HnswfKeyColumn *column,
			  const AttStatsSlot *elements)
{
	HnswfKeyShares *words = palloc(column->words * sizeof(HnswfKeyShares));
	double present = 1 - statistics->null_share;

	for (int i = 0; i < column->words; i++)
		words[i] = make_shares(elements->nvalues);
	for (int i = 0; i < elements->nvalues; i++)
	{
		HnswfTerm term = element_term(column, elements->values[i]);

		add_share(&words[hnswf_term_word(term, column->words)],
				  hnswf_term_bits(term), present * elements->numbers[i]);
	}
	statistics->terms = words;
	statistics->rare_term_share =
		present * Min(DEFAULT_EQ_SEL, elements->numbers[elements->nvalues] / 2);
}

static double
distinct_values(Relation index, Form_pg_statistic row)
{
	HeapTuple table;
	double rows = 0;

	if (row->stadistinct >= 0)
		return row->stadistinct > 0 ? row->stadistinct : DEFAULT_NUM_DISTINCT;
	table =
		SearchSysCache1(RELOID, ObjectIdGetDatum(index->rd_index->indrelid));
	if (HeapTupleIsValid(table))
	{
		rows = ((Form_pg_class) GETSTRUCT(table))->reltuples;
		ReleaseSysCache(table);
	}
	return rows > 0 ? -row->stadistinct * rows : DEFAULT_NUM_DISTINCT;
}

static HnswfColumnStatistics *
convert_row(Relation index, const HnswfKeyColumn *column, HeapTuple tuple)
{
	Form_pg_statistic row = (Form_pg_statistic) GETSTRUCT(tuple);
	HnswfColumnStatistics *statistics = palloc0(sizeof(HnswfColumnStatistics));
	const int both = ATTSTATSSLOT_VALUES | ATTSTATSSLOT_NUMBERS;
	AttStatsSlot common;
	AttStatsSlot histogram;
	AttStatsSlot elements;

	/* A slot that is missing comes back empty. */
	get_attstatsslot(&common, tuple, STATISTIC_KIND_MCV, InvalidOid, both);
	get_attstatsslot(&histogram, tuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
					 ATTSTATSSLOT_VALUES);
	get_attstatsslot(&elements, tuple, STATISTIC_KIND_MCELEM, InvalidOid, both);

	statistics->null_share = row->stanullfrac;
	statistics->rare_share = 1 - row->stanullfrac;
	for (int i = 0; i < common.nnumbers; i++)
		statistics->rare_share -= common.numbers[i];
	CLAMP_PROBABILITY(statistics->rare_share);
	statistics->rare_values =
		Max(distinct_values(index, row) - common.nvalues, 1);

	if (column->kind == HNSWF_COLUMN_SCALAR)
		convert_scalars(statistics, column, &common, &histogram);
	if (column->kind != HNSWF_COLUMN_SCALAR ||
		column->scalar.kind == HNSWF_SCALAR_TEXT)
		convert_samples(statistics, column, &common, &histogram);
	if (column->kind != HNSWF_COLUMN_SCALAR &&
		column->kind != HNSWF_COLUMN_JSONB &&
		elements.nnumbers > elements.nvalues)
		convert_terms(statistics, column, &elements);

	free_attstatsslot(&common);
	free_attstatsslot(&histogram);
	free_attstatsslot(&elements);
	return statistics;
}

/* ANALYZE files the statistics of an expression under the index. */
static HnswfColumnStatistics *
load_statistics(Relation index, const HnswfKeyColumn *column)
{
	AttrNumber heap_attno = index->rd_index->indkey.values[column->attno - 1];
	Datum relation = ObjectIdGetDatum(
		heap_attno != 0 ? index->rd_index->indrelid : RelationGetRelid(index));
	Datum attno = Int16GetDatum(heap_attno != 0 ? heap_attno : column->attno);
	HeapTuple tuple =
		SearchSysCache3(STATRELATTINH, relation, attno, BoolGetDatum(false));
	HnswfColumnStatistics *statistics;
	MemoryContext context;
	MemoryContext caller;

	if (!HeapTupleIsValid(tuple))
		return NULL;

	context = AllocSetContextCreate(CurrentMemoryContext, "hnswf column",
									ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(context);
	statistics = convert_row(index, column, tuple);
	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(context, cache_context);
	ReleaseSysCache(tuple);
	return statistics;
}

static void
statistics_changed(Datum arg, int cacheid, uint32 hashvalue)
{
	cache_is_valid = false;
}

static void
relation_changed(Datum arg, Oid relid)
{
	if (!OidIsValid(relid))
		cache_is_valid = false;
	for (int attno = HNSWF_FIRST_FILTER_ATTNO;
		 attno <= INDEX_MAX_KEYS && cache_is_valid; attno++)
	{
		CacheKey key = {relid, attno};

		cache_is_valid = hash_search(cache, &key, HASH_FIND, NULL) == NULL;
	}
}

static void
reset_cache(void)
{
	HASHCTL control = {.keysize = sizeof(CacheKey),
					   .entrysize = sizeof(CacheEntry)};

	if (cache_context == NULL)
	{
		cache_context = AllocSetContextCreate(
			CacheMemoryContext, "hnswf statistics", ALLOCSET_SMALL_SIZES);
		CacheRegisterSyscacheCallback(STATRELATTINH, statistics_changed, 0);
		CacheRegisterRelcacheCallback(relation_changed, 0);
	}
	MemoryContextReset(cache_context);
	control.hcxt = cache_context;
	cache = hash_create("hnswf statistics", 16, &control,
						HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	cache_is_valid = true;
}

const HnswfColumnStatistics *
hnswf_column_statistics(Relation index, const HnswfKeyColumn *column)
{
	CacheKey key = {RelationGetRelid(index), column->attno};
	CacheEntry *entry;

	if (!cache_is_valid)
		reset_cache();

	entry = hash_search(cache, &key, HASH_FIND, NULL);
	if (entry == NULL)
	{
		HnswfColumnStatistics *statistics = load_statistics(index, column);

		entry = hash_search(cache, &key, HASH_ENTER, NULL);
		entry->statistics = statistics;
	}
	return entry->statistics;
}
