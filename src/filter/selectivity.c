/*
 * selectivity.c
 *	  Estimating the share of rows that pass a filter.
 *
 * Like the planner, we take tests on different planes to be independent.
 */
#include "postgres.h"

#include "utils/selfuncs.h"

#include "filter/statistics.h"
#include "filter/tree.h"

/* How many of the keys are less than this one, or "or_equal" to it? */
static int
count_below(const HnswfKeyShares *shares, uint64 key, bool or_equal)
{
	int low = 0;
	int high = shares->count;

	while (low < high)
	{
		int middle = (low + high) / 2;
		uint64 found = shares->items[middle].key;

		if (found < key || (or_equal && found == key))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The part of the rare values whose keys are at most this one. */
static double
rare_part_up_to(const HnswfKeyShares *bounds, uint64 key, int width)
{
	int below = count_below(bounds, key, true);
	uint64 low;

	if (bounds->count < 2)
		return (double) key / hnswf_max_key(width);
	if (below == 0 || below == bounds->count)
		return below > 0;
	low = bounds->items[below - 1].key;
	return (below - 1 +
			(double) (key - low) / (bounds->items[below].key - low)) /
		   (bounds->count - 1);
}

static double
keys_selectivity(const HnswfFilter *test, const HnswfColumnStatistics *stats)
{
	const HnswfKeyShares *common = &stats->common;
	double known = 0;
	double rare = 0;

	for (int i = 0; i < test->keys.count; i++)
	{
		HnswfKeyRange range = test->keys.ranges[i];
		int first;
		int end;
		double part;

		if (range.low == HNSWF_NULL_KEY)
		{
			known += stats->null_share;
			if (range.high == range.low++)
				continue;
		}
		if (test->column->kind != HNSWF_COLUMN_SCALAR)
			return known + 1 - stats->null_share;

		first = count_below(common, range.low, false);
		end = count_below(common, range.high, true);
		known += common->items[end].before - common->items[first].before;
		if (range.high - range.low < (uint64) (end - first))
			continue;

		/*
		 * If the range holds no common value, assume that it holds one rare
		 * value at least.
		 */
		part = range.low == range.high
				   ? 0
				   : rare_part_up_to(&stats->bounds, range.high, test->width) -
						 rare_part_up_to(&stats->bounds, range.low - 1,
										 test->width);
		rare += first == end ? Max(part, 1 / stats->rare_values) : part;
	}
	return known + stats->rare_share * Min(rare, 1);
}

static double
sampled_selectivity(const HnswfFilter *test, const HnswfKeyShares *samples)
{
	double share = 0;

	for (int i = 0; i < samples->count; i++)
		if (hnswf_check_key(test->checks, samples->items[i].key))
			share += samples->items[i].share;
	return share;
}

static double
bits_selectivity(const HnswfFilter *test, const HnswfColumnStatistics *stats)
{
	int word = test->plane - test->column->plane - 1;
	uint64 unexplained = test->bits;
	double share = 1;

	if (stats->terms != NULL && test->kind == HNSWF_FILTER_BITS_SET)
	{
		const HnswfKeyShares *terms = &stats->terms[word];

		for (int i = 0; i < terms->count; i++)
		{
			if ((terms->items[i].key & ~test->bits) == 0)
			{
				share *= terms->items[i].share;
				unexplained &= ~terms->items[i].key;
			}
		}
		if (unexplained == 0)
			return share;
	}
	share = sampled_selectivity(test, &stats->samples[word]);
	return Max(share, stats->rare_term_share);
}

/* The planner's guesses, for a column that was never analyzed. */
static double
default_selectivity(const HnswfFilter *test)
{
	uint64 max_key = hnswf_max_key(test->width);
	const HnswfKeyRange *ranges = test->keys.ranges;
	int count = test->keys.count;
	bool from_least;
	bool to_greatest;

	if (test->kind != HNSWF_FILTER_KEYS)
		return test->kind == HNSWF_FILTER_BITS_CLEAR ? 0.5
													 : DEFAULT_MATCHING_SEL;
	if (test->column->scalar.kind == HNSWF_SCALAR_BOOL)
		return 0.5;

	from_least = ranges[0].low <= HNSWF_NULL_KEY + 1 && ranges[0].high > 1;
	to_greatest = ranges[count - 1].high == max_key;
	if (from_least && to_greatest)
		return 1 - DEFAULT_EQ_SEL;
	if (from_least || to_greatest)
		return DEFAULT_INEQ_SEL;
	return Min(count * DEFAULT_EQ_SEL, 0.5);
}

static double
leaf_selectivity(const HnswfFilter *test, Relation index)
{
	const HnswfColumnStatistics *stats =
		hnswf_column_statistics(index, test->column);

	if (stats == NULL)
		return default_selectivity(test);
	if (test->kind == HNSWF_FILTER_KEYS)
		return keys_selectivity(test, stats);
	return bits_selectivity(test, stats);
}

static int
least_selectivity_first(const ListCell *a, const ListCell *b)
{
	const HnswfFilter *left = lfirst(a);
	const HnswfFilter *right = lfirst(b);

	/* Whatever the estimates, a restricted test must follow the policy. */
	if (left->kind == HNSWF_FILTER_RESTRICTED ||
		right->kind == HNSWF_FILTER_RESTRICTED)
		return (left->kind == HNSWF_FILTER_RESTRICTED) -
			   (right->kind == HNSWF_FILTER_RESTRICTED);
	return (left->selectivity > right->selectivity) -
		   (left->selectivity < right->selectivity);
}

static int
greatest_selectivity_first(const ListCell *a, const ListCell *b)
{
	return least_selectivity_first(b, a);
}

/* Also orders the children so that each leaves the fewest rows to the next. */
static double
branch_selectivity(HnswfFilter *test, Relation index)
{
	bool any = test->kind == HNSWF_FILTER_OR;
	double undecided = 1;
	ListCell *cell;

	foreach(cell, test->children)
	{
		double share = hnswf_filter_selectivity(lfirst(cell), index);

		undecided *= any ? 1 - share : share;
	}
	list_sort(test->children,
			  any ? greatest_selectivity_first : least_selectivity_first);
	return any ? 1 - undecided : undecided;
}

double
hnswf_filter_selectivity(HnswfFilter *filter, Relation index)
{
	if (filter == NULL)
		return 1;

	/* The statistics describe hidden rows too. */
	if (filter->kind == HNSWF_FILTER_RESTRICTED)
		filter->selectivity = 1;
	else if (filter->column == NULL || filter->inlined != NULL)
		filter->selectivity = branch_selectivity(filter, index);
	else
		filter->selectivity = leaf_selectivity(filter, index);
	CLAMP_PROBABILITY(filter->selectivity);
	return filter->selectivity;
}
