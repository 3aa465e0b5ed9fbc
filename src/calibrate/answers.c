/*
 * answers.c
 *	  The right answers to the samples, and how much of one a search has.
 *
 * A scan is judged by true distances, which VACUUM cannot read from the heap.
 * But a code's error is random noise of a known size.  So adding such noise to
 * each estimate gives distances that differ from it as the true ones do.
 */
#include "postgres.h"

#include <math.h>

#include "commands/vacuum.h"
#include "common/hashfn.h"

#include "calibrate/answers.h"
#include "graph/nearest.h"
#include "store/codes.h"
#include "store/slots.h"

/* Noise moves few rows of an answer from beyond this many times its length. */
#define CANDIDATES 2

/* Trials with one filter and one number of rows share a question. */
typedef struct Question
{
	HnswfMatcher matcher;
	int wanted;
	int nsamples;
	HnswfNearest *nearest; /* for each sample */

	/* The matches of the present cell. */
	int n;
	HnswfNode nodes[HNSWF_MAX_SLOTS];
	const HnswfCode *codes[HNSWF_MAX_SLOTS];
} Question;

struct HnswfAnswers
{
	const HnswfSamples *samples;
	Question *of_trial[HNSWF_TRIALS];
	int n;
	Question questions[HNSWF_TRIALS];
	float by_slot[HNSWF_MAX_SLOTS]; /* one sample's estimates in one cell */
};

static bool
ask_the_same(const HnswfTrial *a, const HnswfTrial *b)
{
	return a->strategy != HNSWF_LINKED && b->strategy != HNSWF_LINKED &&
		   a->selectivity == b->selectivity && a->wanted == b->wanted;
}

static Question *
question_for(HnswfAnswers *answers, int trial)
{
	Question *question;

	for (int i = 0; i < trial; i++)
		if (answers->of_trial[i] != NULL &&
			ask_the_same(&hnswf_trials[i], &hnswf_trials[trial]))
			return answers->of_trial[i];

	question = &answers->questions[answers->n++];
	question->matcher = hnswf_trial_matcher(answers->samples, trial, NULL);
	question->wanted = hnswf_trials[trial].wanted;
	question->nearest = palloc(sizeof(HnswfNearest) * answers->samples->n);
	return question;
}

static void
add_trial(HnswfAnswers *answers, int trial)
{
	Question *question = question_for(answers, trial);

	answers->of_trial[trial] = question;
	while (question->nsamples < answers->samples->used[trial])
	{
		HnswfNearest *nearest = &question->nearest[question->nsamples++];

		hnswf_queue_init(&nearest->queue, 2 * CANDIDATES * question->wanted);
		hnswf_nearest_reset(nearest, CANDIDATES * question->wanted);
	}
}

/* "codes" has room for one in each slot. */
static void
load_cell(HnswfAnswers *answers, uint32 cell, char *codes)
{
	HnswfStore *store = answers->samples->store;
	Size size = hnswf_code_bytes(store);
	HnswfSlotMask loaded = {0};

	for (int i = 0; i < answers->n; i++)
	{
		Question *question = &answers->questions[i];

		question->n =
			hnswf_match_nodes(&question->matcher, cell, question->nodes);
		for (int j = 0; j < question->n; j++)
		{
			unsigned slot = hnswf_node_slot(question->nodes[j]);

			if (!hnswf_mask_test(&loaded, slot))
				memcpy(codes + slot * size,
					   hnswf_unlocked_code(store, question->nodes[j]), size);
			hnswf_mask_add(&loaded, slot);
			question->codes[j] = (const HnswfCode *) (codes + slot * size);
		}
	}
}

/*
 * The matches of any other question that the sample has are among this one's.
 */
static const Question *
widest_question(const HnswfAnswers *answers, int sample)
{
	const Question *widest = NULL;

	for (int i = 0; i < answers->n; i++)
		if (sample < answers->questions[i].nsamples &&
			(widest == NULL || answers->questions[i].n > widest->n))
			widest = &answers->questions[i];
	return widest;
}

static void
keep_nearest(const Question *question, const float *by_slot, HnswfNode except,
			 HnswfNearest *nearest)
{
	/*
	 * This is NaN until there is a ceiling, and then spares most rows the rest.
	 */
	float ceiling = hnswf_scored_estimate(nearest->ceiling);

	for (int i = 0; i < question->n; i++)
	{
		HnswfNode node = question->nodes[i];
		float estimate = by_slot[hnswf_node_slot(node)];

		if (unlikely(!(estimate > ceiling)) && node != except)
			hnswf_nearest_add(nearest, hnswf_scored(estimate, node));
	}
}

static void
score_cell(HnswfAnswers *answers, uint32 cell, int position)
{
	const HnswfSample *sample = &answers->samples->items[position];
	const Question *widest = widest_question(answers, position);
	float scored[HNSWF_MAX_SLOTS];

	if (widest == NULL || widest->n == 0 ||
		hnswf_sample_hides_cell(answers->samples->store, sample, cell))
		return;
	hnswf_estimate_each(sample->query, widest->codes, widest->n, scored);
	for (int i = 0; i < widest->n; i++)
		answers->by_slot[hnswf_node_slot(widest->nodes[i])] = scored[i];

	for (int i = 0; i < answers->n; i++)
		if (position < answers->questions[i].nsamples)
			keep_nearest(&answers->questions[i], answers->by_slot, sample->row,
						 &answers->questions[i].nearest[position]);
}

HnswfAnswers *
hnswf_find_answers(const HnswfSamples *samples)
{
	HnswfStore *store = samples->store;
	HnswfAnswers *answers = palloc0(sizeof(HnswfAnswers));
	char *codes = palloc((Size) hnswf_code_bytes(store) * HNSWF_MAX_SLOTS);

	answers->samples = samples;
	for (int trial = 0; trial < HNSWF_TRIALS; trial++)
		if (samples->used[trial] > 0)
			add_trial(answers, trial);

	for (uint32 cell = 1; cell <= hnswf_cell_count(store); cell++)
	{
		hnswf_vacuum_delay_point();
		load_cell(answers, cell, codes);
		for (int i = 0; i < samples->n; i++)
			score_cell(answers, cell, i);
	}
	pfree(codes);
	return answers;
}

/*
 * The sum of a hash's four bytes is about normal.  Copies of a vector get the
 * same noise, and so still tie.
 */
static float
true_distance(const HnswfAnswer *answer, float estimate)
{
	uint32 hash = murmurhash32(hnswf_scored_order(hnswf_scored(estimate, 0)));
	float sum = 0;

	for (; hash != 0; hash >>= BITS_PER_BYTE)
		sum += (float) (hash & PG_UINT8_MAX) / PG_UINT8_MAX;
	return estimate + answer->noise * (sum - 2) * sqrtf(3);
}

/*
 * A scan does not read a row whose estimate is too far beyond its results,
 * unless it needs that row to have enough of them.
 */
bool
hnswf_is_right(const HnswfAnswer *answer, float estimate)
{
	return estimate <= answer->reach &&
		   true_distance(answer, estimate) <= answer->last;
}

static float
noise_at(const HnswfSamples *samples, int sample, HnswfScored row)
{
	float error = hnswf_likely_error(
		samples->items[sample].query,
		hnswf_unlocked_code(samples->store, hnswf_scored_node(row)),
		hnswf_scored_estimate(row));

	return isinf(error) ? 0 : error / HNSWF_LIKELY_DEVIATIONS;
}

static float
farthest_true_distance(const HnswfAnswer *answer, const HnswfQueue *candidates)
{
	HnswfQueue distances;
	float farthest;

	hnswf_queue_init(&distances, candidates->n);
	for (int i = 0; i < candidates->n; i++)
		hnswf_queue_append(
			&distances,
			hnswf_scored(true_distance(answer, hnswf_scored_estimate(
												   candidates->items[i])),
						 0));
	hnswf_queue_sort(&distances);
	farthest = hnswf_scored_estimate(distances.items[answer->rows - 1]);
	pfree(distances.items);
	return farthest;
}

HnswfAnswer
hnswf_answer(const HnswfAnswers *answers, int trial, int sample)
{
	const Question *question = answers->of_trial[trial];
	HnswfQueue *candidates = &question->nearest[sample].queue;
	HnswfAnswer answer = {Min(question->wanted, candidates->n)};

	if (answer.rows == 0)
		return answer;
	hnswf_queue_sort(candidates);
	answer.noise =
		noise_at(answers->samples, sample, candidates->items[answer.rows - 1]);
	answer.last = farthest_true_distance(&answer, candidates);
	answer.reach =
		Max(answer.last + HNSWF_LIKELY_DEVIATIONS * answer.noise,
			hnswf_scored_estimate(candidates->items[answer.rows - 1]));
	for (int i = 0; i < candidates->n && answer.reranked < answer.rows; i++)
		answer.reranked += hnswf_is_right(
			&answer, hnswf_scored_estimate(candidates->items[i]));
	return answer;
}
