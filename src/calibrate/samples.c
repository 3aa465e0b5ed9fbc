/*
 * samples.c
 *	  Sample queries for calibration, and their right answers.
 */
#include "postgres.h"

#include <math.h>

#include "commands/vacuum.h"
#include "common/hashfn.h"
#include "common/pg_prng.h"

#include "calibrate/samples.h"
#include "store/codes.h"
#include "store/slots.h"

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

static void
keep_share(double share, uint32 cell, HnswfSlotMask *mask)
{
	uint32 limit = (uint32) (share * PG_UINT32_MAX);

	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
	{
		uint64 chosen = 0;

		for (uint64 word = mask->words[i]; word != 0; word &= word - 1)
		{
			int bit = pg_rightmost_one_pos64(word);

			chosen |=
				(uint64) (murmurhash32(hnswf_node(cell, i * 64 + bit)) < limit)
				<< bit;
		}
		mask->words[i] = chosen;
	}
}

static void
apply_sample_filter(void *arg, uint32 cell, BlockNumber first,
					HnswfSlotMask *mask)
{
	const HnswfSampleFilter *filter = arg;

	if (filter->share < 1)
		keep_share(filter->share, cell, mask);
	if (filter->hidden != HNSWF_NO_NODE &&
		hnswf_node_cell(filter->hidden) == cell)
		hnswf_mask_remove(mask, hnswf_node_slot(filter->hidden));
}

HnswfMatcher
hnswf_sample_matcher(HnswfStore *store, HnswfSampleFilter *filter)
{
	HnswfMatcher matcher = hnswf_matcher(store, NULL);

	if (filter->share < 1 || filter->hidden != HNSWF_NO_NODE)
		matcher.extra = (HnswfSlotTest){apply_sample_filter, filter};
	return matcher;
}

/* A node of an upper layer could not be hidden from the descent. */
static HnswfNode
draw_node(HnswfStore *store, pg_prng_state *random)
{
	for (int i = 0; i < DRAWS_PER_SAMPLE; i++)
	{
		HnswfNode node = pg_prng_uint64_range(
			random, hnswf_node(1, 0),
			hnswf_node(hnswf_cell_count(store), PG_UINT8_MAX));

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

	sample->query = hnswf_query_create(hnswf_store_codec(store));
	hnswf_query_set_code(sample->query,
						 hnswf_unlocked_code(store, sample->node));
	for (int i = 0; i < hnswf_meta(store)->nlinked; i++)
		sample->keys[i] = hnswf_node_key(store, sample->node,
										 hnswf_meta(store)->linked_planes[i]);
	for (int i = 0; i < HNSWF_MAX_TRIALS; i++)
	{
		hnswf_queue_init(&sample->answers[i].queue, 2 * HNSWF_CURVE_ROWS);
		hnswf_nearest_reset(&sample->answers[i], HNSWF_CURVE_ROWS);
	}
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
	Size size = hnswf_code_bytes(store);

	rows->n = hnswf_live_nodes(store, cell, rows->nodes);
	for (int i = 0; i < rows->n; i++)
	{
		memcpy(rows->codes + i * size,
			   hnswf_unlocked_code(store, rows->nodes[i]), size);
		for (int column = 0; column < hnswf_meta(store)->nlinked; column++)
			rows->keys[column][i] =
				hnswf_node_key(store, rows->nodes[i],
							   hnswf_meta(store)->linked_planes[column]);
	}

	for (int filter = 0; filter < HNSWF_CURVE_FILTERS; filter++)
	{
		HnswfSampleFilter share = {pow(10, -filter)};
		HnswfMatcher matcher = hnswf_sample_matcher(store, &share);
		HnswfSlotMask mask =
			hnswf_match_slots(&matcher, cell, hnswf_cell_block(store, cell));
		int n = 0;

		for (int i = 0; i < rows->n; i++)
			if (hnswf_mask_test(&mask, hnswf_node_slot(rows->nodes[i])))
				rows->passing[filter][n++] = i;
		rows->npassing[filter] = n;
	}
}

static inline void
consider(const HnswfSample *sample, HnswfNearest *answer, float estimate,
		 HnswfNode node)
{
	if (node != sample->node)
		hnswf_nearest_add(answer, hnswf_scored(estimate, node));
}

/* Each filter passes a subset of what the one before it does. */
static void
estimate_passing(HnswfStore *store, const HnswfQuery *query,
				 const CellRows *rows, int filter, float *estimates)
{
	Size size = hnswf_code_bytes(store);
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
	int nlinked = sample->full ? hnswf_meta(store)->nlinked : 0;
	float estimates[HNSWF_MAX_SLOTS];

	if (sample->full)
		hnswf_estimate_run(sample->query, rows->codes, hnswf_code_bytes(store),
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

	pg_prng_seed(&random, hnswf_meta(store)->seed);
	for (int i = 0; i < *n; i++)
		drawn += draw_sample(store, &random, &samples[drawn]);
	*n = drawn;

	/* A build puts near cells together, so each search warms up the next. */
	qsort(samples, drawn, sizeof(HnswfSample), compare_samples);
	for (int i = 0; i < drawn; i += HNSWF_SAMPLE_STRIDE)
		samples[i].full = true;
	for (int column = 0; column < hnswf_meta(store)->nlinked; column++)
		agree_on_key(samples, drawn, column);

	rows->codes = palloc((Size) hnswf_code_bytes(store) * HNSWF_MAX_SLOTS);
	for (uint32 cell = 1; cell <= hnswf_cell_count(store); cell++)
	{
		hnswf_vacuum_delay_point();
		load_cell(store, cell, rows);
		for (int i = 0; i < drawn; i++)
			answer_from_cell(store, &samples[i], rows);
	}
	for (int i = 0; i < drawn * HNSWF_MAX_TRIALS; i++)
	{
		HnswfNearest *answer =
			&samples[i / HNSWF_MAX_TRIALS].answers[i % HNSWF_MAX_TRIALS];

		hnswf_nearest_trim(answer);
		hnswf_queue_sort(&answer->queue);
	}
	return samples;
}
