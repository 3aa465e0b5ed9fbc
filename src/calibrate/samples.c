/*
 * samples.c
 *	  The queries and filters that calibration searches with.
 *
 * A stored row is an easy query wherever rows come in families, as its own
 * family is the answer.  So half of the samples are made hard.
 */
#include "postgres.h"

#include <math.h>

#include "common/hashfn.h"
#include "common/pg_prng.h"

#include "calibrate/samples.h"
#include "search/cellorder.h"
#include "search/subgraph.h"
#include "store/codes.h"
#include "store/directory.h"
#include "store/slots.h"

/* A larger index takes longer to build, and so can afford more samples. */
#define MIN_SAMPLES 640
#define MAX_SAMPLES 1280

/* Gives up on an index whose slots are nearly all free. */
#define DRAWS_PER_ROW 2000

#define MAX_BLENDED 5

/* A filter must pass this many rows for each wanted one, to be worth trying. */
#define MIN_MATCHES 5

/* Beyond this share, a walk would read a page for most of its nodes. */
#define MAX_COLD_SHARE 0.5

/* Enough for the narrowest filter to pass about its share. */
#define PATTERNS 1024

typedef struct SampleFilter
{
	HnswfStore *store;
	const HnswfSlotMask *patterns;
	const HnswfSample *sample;
} SampleFilter;

/* Each share passes a subset of what any greater one does. */
static HnswfSlotMask *
make_patterns(HnswfStore *store, double share)
{
	uint32 used = Min(hnswf_cell_count(store) + 1, PATTERNS);
	HnswfSlotMask *patterns = palloc0(sizeof(HnswfSlotMask) * PATTERNS);

	for (uint32 i = 0; i < used * HNSWF_MAX_SLOTS; i++)
		if (murmurhash32(i + 1) <= share * PG_UINT32_MAX)
			hnswf_mask_add(&patterns[i / HNSWF_MAX_SLOTS], i % HNSWF_MAX_SLOTS);
	return patterns;
}

bool
hnswf_sample_hides_cell(HnswfStore *store, const HnswfSample *sample,
						uint32 cell)
{
	return sample->kind == HNSWF_SAMPLE_ABSENT &&
		   hnswf_rank_cell(store, sample->query, cell) < sample->least_rank;
}

static void
apply_filter(void *arg, uint32 cell, BlockNumber first, HnswfSlotMask *mask)
{
	const SampleFilter *filter = arg;
	const HnswfSample *sample = filter->sample;

	hnswf_mask_intersect(mask, &filter->patterns[cell % PATTERNS]);
	if (sample == NULL || hnswf_mask_is_empty(mask))
		return;
	if (hnswf_sample_hides_cell(filter->store, sample, cell))
		*mask = (HnswfSlotMask){0};
	else if (hnswf_node_cell(sample->row) == cell)
		hnswf_mask_remove(mask, hnswf_node_slot(sample->row));
}

HnswfMatcher
hnswf_trial_matcher(const HnswfSamples *samples, int trial,
					const HnswfSample *sample)
{
	const HnswfTrial *its = &hnswf_trials[trial];
	HnswfSubgraph subgraph = {its->linked_column,
							  samples->keys[its->linked_column]};
	HnswfMatcher matcher = hnswf_matcher(
		samples->store, its->strategy == HNSWF_LINKED
							? hnswf_subgraph_filter(samples->store, subgraph)
							: NULL);

	if (its->selectivity < 1 || sample != NULL)
	{
		SampleFilter *filter = palloc(sizeof(SampleFilter));

		*filter =
			(SampleFilter){samples->store, samples->patterns[trial], sample};
		matcher.extra = (HnswfSlotTest){apply_filter, filter};
	}
	return matcher;
}

/* A node of an upper layer could not be hidden from the descent. */
static HnswfNode
draw_row(HnswfStore *store, pg_prng_state *random)
{
	for (int i = 0; i < DRAWS_PER_ROW; i++)
	{
		HnswfNode node = pg_prng_uint64_range(
			random, hnswf_node(1, 0),
			hnswf_node(hnswf_cell_count(store), PG_UINT8_MAX));

		if (hnswf_node_level(node) == 0 && hnswf_node_is_live(store, node))
			return node;
	}
	return HNSWF_NO_NODE;
}

static int
draw_rows(HnswfStore *store, pg_prng_state *random, HnswfNode *rows, int n)
{
	int drawn = 0;

	for (int i = 0; i < n; i++)
		if ((rows[drawn] = draw_row(store, random)) != HNSWF_NO_NODE)
			drawn++;
	return drawn;
}

/* The largest subgraph is the hardest, so all samples search that. */
static uint64
commonest_key(HnswfStore *store, const HnswfNode *rows, int n, int column)
{
	uint64 *keys = palloc(sizeof(uint64) * n);
	uint64 commonest = 0;
	int most = 0;

	for (int i = 0; i < n; i++)
	{
		int count = 0;

		keys[i] = hnswf_node_key(store, rows[i],
								 hnswf_meta(store)->linked_planes[column]);
		for (int j = 0; j <= i; j++)
			count += keys[j] == keys[i];
		if (count > most)
		{
			most = count;
			commonest = keys[i];
		}
	}
	pfree(keys);
	return commonest;
}

/* Returns false if the rows cancel out. */
static bool
set_blend(HnswfStore *store, pg_prng_state *random, const HnswfNode *rows,
		  int nrows, HnswfQuery *query)
{
	const HnswfMeta *meta = hnswf_meta(store);
	int n = (int) pg_prng_uint64_range(random, 2, MAX_BLENDED);
	float *mean = palloc0(sizeof(float) *
						  hnswf_vector_floats(meta->metric, meta->dimensions));
	bool usable;

	for (int i = 0; i < n; i++)
	{
		HnswfNode row = rows[pg_prng_uint64_range(random, 0, nrows - 1)];

		hnswf_blend(hnswf_store_codec(store), hnswf_unlocked_code(store, row),
					i, n, mean);
	}
	usable = hnswf_vector_has_code(meta->metric, meta->dimensions, mean);
	if (usable)
		hnswf_query_set_vector(query, mean);
	pfree(mean);
	return usable;
}

/* Hides from one cell to a quarter of them, evenly on a scale of ratios. */
static void
hide_near_cells(HnswfStore *store, pg_prng_state *random, HnswfSample *sample)
{
	HnswfCellOrder *order = hnswf_cell_order(store, sample->query);
	double hidden = pow(hnswf_cell_count(store) / 4.0, pg_prng_double(random));
	uint32 first = hnswf_nth_cell(order, (uint32) rint(hidden));

	sample->least_rank = first != 0 ? order->ranks[first - 1] : -INFINITY;
	hnswf_cell_order_free(order);
}

/* Every other sample is plain. */
static HnswfSampleKind
kind_of(int position)
{
	if (position % 2 == 0)
		return HNSWF_SAMPLE_PLAIN;
	return position % 4 == 1 ? HNSWF_SAMPLE_BLEND : HNSWF_SAMPLE_ABSENT;
}

static void
sample_rows(HnswfSamples *samples, pg_prng_state *random, const HnswfNode *rows,
			int nrows)
{
	HnswfStore *store = samples->store;

	for (samples->n = 0; samples->n < nrows; samples->n++)
	{
		HnswfSample *sample = &samples->items[samples->n];

		sample->kind = kind_of(samples->n);
		sample->query = hnswf_query_create(hnswf_store_codec(store));
		if (sample->kind == HNSWF_SAMPLE_BLEND &&
			set_blend(store, random, rows, nrows, sample->query))
			continue;
		sample->row = rows[samples->n];
		hnswf_query_set_code(sample->query,
							 hnswf_unlocked_code(store, sample->row));
		if (sample->kind == HNSWF_SAMPLE_ABSENT)
			hide_near_cells(store, random, sample);
	}
}

/*
 * Any query can meet a filter whose matches lie far from it.  So a third of
 * them come a second time, with their cells hidden.
 */
static void
sample_queries(HnswfSamples *samples, pg_prng_state *random,
			   HnswfQueries queries)
{
	HnswfStore *store = samples->store;
	const HnswfMeta *meta = hnswf_meta(store);
	Size floats = hnswf_vector_floats(meta->metric, meta->dimensions);
	HnswfQuery **shuffled = palloc(sizeof(HnswfQuery *) * queries.n);

	for (int i = 0; i < queries.n; i++)
	{
		int other = (int) pg_prng_uint64_range(random, 0, i);

		if (other != i)
			shuffled[i] = shuffled[other];
		shuffled[other] = hnswf_query_create(hnswf_store_codec(store));
		hnswf_query_set_vector(shuffled[other], queries.vectors + i * floats);
	}
	for (int i = 0; i < queries.n; i++)
	{
		samples->items[samples->n++] =
			(HnswfSample){HNSWF_SAMPLE_PLAIN, shuffled[i]};
		if (i % 3 != 0)
			continue;
		samples->items[samples->n] =
			(HnswfSample){HNSWF_SAMPLE_ABSENT, shuffled[i]};
		hide_near_cells(store, random, &samples->items[samples->n++]);
	}
}

/* An index that does not fit in memory has few walks, here as in its scans. */
static bool
is_worth_trying(HnswfStore *store, const HnswfTrial *trial, double rows)
{
	if (rows * trial->selectivity < MIN_MATCHES * trial->wanted)
		return false;
	if (trial->strategy == HNSWF_LINKED &&
		trial->linked_column >= hnswf_meta(store)->nlinked)
		return false;
	return trial->strategy == HNSWF_SWEEP || trial->selectivity == 1 ||
		   hnswf_cold_share(store) <= MAX_COLD_SHARE;
}

HnswfSamples *
hnswf_draw_samples(HnswfStore *store, double rows, HnswfQueries queries)
{
	HnswfSamples *samples = palloc0(sizeof(HnswfSamples));
	int n = queries.n > 0
				? MAX_SAMPLES
				: (int) Min(Max(2 * sqrt(rows), MIN_SAMPLES), MAX_SAMPLES);
	HnswfNode *drawn = palloc(sizeof(HnswfNode) * n);
	pg_prng_state random;

	pg_prng_seed(&random, hnswf_meta(store)->seed);
	n = draw_rows(store, &random, drawn, n);
	for (int column = 0; column < hnswf_meta(store)->nlinked; column++)
		samples->keys[column] = commonest_key(store, drawn, n, column);

	samples->store = store;
	samples->rows = rows;
	samples->from_owner = queries.n > 0;
	samples->items = palloc0(sizeof(HnswfSample) * Max(n, 2 * queries.n));
	if (samples->from_owner)
		sample_queries(samples, &random, queries);
	else
		sample_rows(samples, &random, drawn, n);

	for (int trial = 0; trial < HNSWF_TRIALS; trial++)
	{
		if (!is_worth_trying(store, &hnswf_trials[trial], rows))
			continue;
		samples->used[trial] =
			Min((int) (n * hnswf_trials[trial].samples), samples->n);
		samples->patterns[trial] =
			make_patterns(store, hnswf_trials[trial].selectivity);
	}
	return samples;
}
