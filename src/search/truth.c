/*
 * truth.c
 *	  Sample queries for calibration, and their right answers.
 */
#include "postgres.h"

#include <math.h>

#include "commands/vacuum.h"
#include "common/pg_prng.h"

#include "search/truth.h"
#include "store/codes.h"
#include "store/roster.h"

/* Gives up on an index whose slots are nearly all free. */
#define DRAWS_PER_SAMPLE 2000

/* The live rows of one cell. */
typedef struct CellRows
{
	int n;
	HnswfNode nodes[HNSWF_MAX_SLOTS];
	char *codes;
	uint64 keys[HNSWF_MAX_LINK_COLUMNS][HNSWF_MAX_SLOTS];

	/* Positions in the above of those that pass each filter. */
	int npassing[HNSWF_CURVE_FILTERS];
	uint8 passing[HNSWF_CURVE_FILTERS][HNSWF_MAX_SLOTS];
} CellRows;

static HnswfMatcher
share_matcher(HnswfStore *store, int filter)
{
	HnswfMatcher matcher = hnswf_matcher(store, NULL);

	matcher.share = pow(10, -filter);
	return matcher;
}

HnswfMatcher
hnswf_trial_matcher(HnswfStore *store, const HnswfSample *sample, int trial)
{
	int column = trial - HNSWF_LINKED_TRIAL(0);
	HnswfMatcher matcher =
		column < 0 ? share_matcher(store, trial)
				   : hnswf_key_matcher(store, column, sample->keys[column]);

	matcher.hidden = sample->node;
	return matcher;
}

/* A node of an upper layer could not be hidden from the descent. */
static HnswfNode
draw_node(HnswfStore *store, pg_prng_state *random)
{
	for (int i = 0; i < DRAWS_PER_SAMPLE; i++)
	{
		HnswfNode node =
			pg_prng_uint64_range(random, hnswf_node(1, 0),
								 hnswf_node(store->meta.ncells, PG_UINT8_MAX));

		if (hnswf_node_level(node) == 0 && hnswf_node_is_live(store, node))
			return node;
	}
	return HNSWF_NO_NODE;
}

static bool
draw_sample(HnswfStore *store, pg_prng_state *random, HnswfSample *sample)
{
	sample->node = draw_node(store, random);
	if (sample->node == HNSWF_NO_NODE)
		return false;

	sample->query = hnswf_query_create(store->codec);
	hnswf_query_set_code(sample->query, hnswf_peek_code(store, sample->node));
	for (int i = 0; i < store->meta.nlinked; i++)
		sample->keys[i] =
			hnswf_node_key(store, sample->node, store->meta.linked_planes[i]);
	return true;
}

static int
compare_samples(const void *a, const void *b)
{
	HnswfNode first = ((const HnswfSample *) a)->node;
	HnswfNode second = ((const HnswfSample *) b)->node;

	return (first > second) - (first < second);
}

/* The largest subgraph needs the most effort, so all samples search that. */
static void
agree_on_key(HnswfSample *samples, int n, int column)
{
	uint64 commonest = 0;
	int most = 0;

	for (int i = 0; i < n; i++)
	{
		int count = 0;

		for (int j = i; j < n; j++)
			count += samples[j].keys[column] == samples[i].keys[column];
		if (count > most)
		{
			most = count;
			commonest = samples[i].keys[column];
		}
	}
	for (int i = 0; i < n; i++)
		samples[i].keys[column] = commonest;
}

static void
load_cell(HnswfStore *store, uint32 cell, CellRows *rows)
{
	Size size = store->layout->code_size;

	rows->n = hnswf_live_nodes(store, cell, rows->nodes);
	for (int i = 0; i < rows->n; i++)
	{
		memcpy(rows->codes + i * size, hnswf_peek_code(store, rows->nodes[i]),
			   size);
		for (int column = 0; column < store->meta.nlinked; column++)
			rows->keys[column][i] = hnswf_node_key(
				store, rows->nodes[i], store->meta.linked_planes[column]);
	}

	for (int filter = 0; filter < HNSWF_CURVE_FILTERS; filter++)
	{
		HnswfMatcher matcher = share_matcher(store, filter);
		HnswfSlotMask mask =
			hnswf_match_slots(&matcher, cell, store->cells[cell].first);
		int n = 0;

		for (int i = 0; i < rows->n; i++)
			if (hnswf_mask_test(&mask, hnswf_node_slot(rows->nodes[i])))
				rows->passing[filter][n++] = i;
		rows->npassing[filter] = n;
	}
}

static inline void
consider(const HnswfSample *sample, HnswfAnswer *answer, float estimate,
		 HnswfNode node)
{
	HnswfScored item = hnswf_scored(estimate, node);
	int at;

	if (likely(answer->n == HNSWF_CURVE_ROWS &&
			   item > answer->nearest[HNSWF_CURVE_ROWS - 1]) ||
		node == sample->node)
		return;

	answer->n = Min(answer->n + 1, HNSWF_CURVE_ROWS);
	for (at = answer->n - 1; at > 0 && item < answer->nearest[at - 1]; at--)
		answer->nearest[at] = answer->nearest[at - 1];
	answer->nearest[at] = item;
}

/* Each filter passes a subset of what the one before it does. */
static void
estimate_passing(HnswfStore *store, const HnswfQuery *query,
				 const CellRows *rows, int filter, float *estimates)
{
	Size size = store->layout->code_size;
	const uint8 *passing = rows->passing[filter];
	int n = rows->npassing[filter];
	const HnswfCode *codes[HNSWF_MAX_SLOTS];
	float packed[HNSWF_MAX_SLOTS];

	for (int i = 0; i < n; i++)
		codes[i] = (const HnswfCode *) (rows->codes + passing[i] * size);
	if (n > 0)
		hnswf_estimate_each(query, codes, n, packed);
	for (int i = 0; i < n; i++)
		estimates[passing[i]] = packed[i];
}

static void
answer_from_cell(HnswfStore *store, HnswfSample *sample, const CellRows *rows)
{
	int nlinked = sample->full ? store->meta.nlinked : 0;
	float estimates[HNSWF_MAX_SLOTS];

	if (sample->full)
		hnswf_estimate_run(sample->query, rows->codes, store->layout->code_size,
						   rows->n, estimates);
	else
		estimate_passing(store, sample->query, rows, 1, estimates);

	for (int filter = sample->full ? 0 : 1; filter < HNSWF_CURVE_FILTERS;
		 filter++)
		for (int i = 0; i < rows->npassing[filter]; i++)
			consider(sample, &sample->answers[filter],
					 estimates[rows->passing[filter][i]],
					 rows->nodes[rows->passing[filter][i]]);

	for (int column = 0; column < nlinked; column++)
		for (int i = 0; i < rows->n; i++)
			if (rows->keys[column][i] == sample->keys[column])
				consider(sample, &sample->answers[HNSWF_LINKED_TRIAL(column)],
						 estimates[i], rows->nodes[i]);
}

HnswfSample *
hnswf_draw_samples(HnswfStore *store, int *n)
{
	HnswfSample *samples = palloc0(sizeof(HnswfSample) * *n);
	CellRows *rows = palloc(sizeof(CellRows));
	pg_prng_state random;
	int drawn = 0;

	pg_prng_seed(&random, store->meta.seed);
	for (int i = 0; i < *n; i++)
		drawn += draw_sample(store, &random, &samples[drawn]);
	*n = drawn;

	/* A build puts near cells together, so each search warms up the next. */
	qsort(samples, drawn, sizeof(HnswfSample), compare_samples);
	for (int i = 0; i < drawn; i += HNSWF_SAMPLE_STRIDE)
		samples[i].full = true;
	for (int column = 0; column < store->meta.nlinked; column++)
		agree_on_key(samples, drawn, column);

	rows->codes = palloc((Size) store->layout->code_size * HNSWF_MAX_SLOTS);
	for (uint32 cell = 1; cell <= store->meta.ncells; cell++)
	{
		hnswf_vacuum_delay_point();
		load_cell(store, cell, rows);
		for (int i = 0; i < drawn; i++)
			answer_from_cell(store, &samples[i], rows);
	}
	return samples;
}
