/*
 * comparison.c
 *	  Compiling comparisons of a scalar column with one value or a list.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "filter/clause.h"

static const HnswfKeyRange no_keys = {1, 0};

/* The keys of the values for which the operator may be true; not for "<>". */
static HnswfKeyRange
possible_keys(HnswfOperator op, HnswfKeySpan span, uint64 max_key)
{
	switch (op)
	{
		case HNSWF_OP_LESS:
			return (HnswfKeyRange){HNSWF_NULL_KEY + 1, span.high - span.exact};
		case HNSWF_OP_LESS_EQUAL:
			return (HnswfKeyRange){HNSWF_NULL_KEY + 1, span.high};
		case HNSWF_OP_GREATER_EQUAL:
			return (HnswfKeyRange){span.low, max_key};
		case HNSWF_OP_GREATER:
			if (span.exact && span.low == max_key)
				return no_keys;
			return (HnswfKeyRange){span.low + span.exact, max_key};
		default:
			return (HnswfKeyRange){span.low, span.high};
	}
}

static HnswfKeySpan
comparand_span(const HnswfClause *clause, Datum value)
{
	CHECK_FOR_INTERRUPTS();
	return hnswf_scalar_span(&clause->column->scalar, value, clause->operand);
}

static HnswfFilter *
compile_ranges(const HnswfClause *clause, const Datum *values, int count)
{
	uint64 max_key = hnswf_max_key(clause->column->width);
	HnswfKeyRange *ranges = palloc(count * sizeof(HnswfKeyRange));
	bool exact = true;

	for (int i = 0; i < count; i++)
	{
		HnswfKeySpan span = comparand_span(clause, values[i]);

		exact &= span.exact;
		ranges[i] = possible_keys(clause->op, span, max_key);
		if (clause->all)
		{
			ranges[0].low = Max(ranges[0].low, ranges[i].low);
			ranges[0].high = Min(ranges[0].high, ranges[i].high);
		}
	}
	return hnswf_filter_exact_if(
		hnswf_filter_keys(clause->column,
						  hnswf_set_of(ranges, clause->all ? 1 : count)),
		exact);
}

/* Adds to a test of hashes one of the values themselves, if they all fit. */
static HnswfFilter *
confirm_hashes(const HnswfClause *clause, HnswfFilter *hashes,
			   const Datum *values, int count)
{
	HnswfInlineSet *inlined = hnswf_inline_set_create(count);

	for (int i = 0; i < count; i++)
	{
		HnswfInlineValue inline_value =
			hnswf_inline_value(values[i], clause->operand);

		if (hnswf_inline_equal(inline_value, HNSWF_INLINE_TOO_LONG))
			return hashes;
		hnswf_inline_set_add(inlined, inline_value);
	}
	return hnswf_filter_exact_if(
		hnswf_filter_both(hashes,
						  hnswf_filter_inline_in(clause->column, inlined)),
		!clause->all || count == 1);
}

/*
 * A row can be ruled out only by a comparand whose key or inline value no other
 * value shares.
 */
static HnswfFilter *
compile_not_in(const HnswfClause *clause, const Datum *values, int count)
{
	const HnswfKeyColumn *column = clause->column;
	HnswfKeyRange *ranges = palloc((count + 1) * sizeof(HnswfKeyRange));
	HnswfInlineSet *inlined = NULL;
	int nranges = 0;
	HnswfKeySet others;

	ranges[nranges++] = (HnswfKeyRange){HNSWF_NULL_KEY, HNSWF_NULL_KEY};
	if (hnswf_scalar_is_inlined(&column->scalar))
	{
		inlined = hnswf_inline_set_create(count + 1);
		hnswf_inline_set_add(inlined, HNSWF_INLINE_NULL);
	}

	for (int i = 0; i < count; i++)
	{
		HnswfKeySpan span = comparand_span(clause, values[i]);

		if (inlined != NULL)
		{
			HnswfInlineValue inline_value =
				hnswf_inline_value(values[i], clause->operand);

			span.exact =
				!hnswf_inline_equal(inline_value, HNSWF_INLINE_TOO_LONG);
			if (span.exact)
				hnswf_inline_set_add(inlined, inline_value);
		}
		if (span.exact)
			ranges[nranges++] = (HnswfKeyRange){span.low, span.low};
	}

	others = hnswf_set_complement(hnswf_set_of(ranges, nranges),
								  hnswf_max_key(column->width));
	return hnswf_filter_exact_if(
		inlined == NULL || nranges == 1
			? hnswf_filter_keys(column, others)
			: hnswf_filter_inline_not_in(column, inlined, others),
		nranges == count + 1);
}

HnswfFilter *
hnswf_compile_comparison(const HnswfClause *clause, const Datum *values,
						 int count)
{
	if (clause->op == HNSWF_OP_EQUAL && clause->be_exact &&
		hnswf_scalar_is_inlined(&clause->column->scalar))
		return confirm_hashes(clause, compile_ranges(clause, values, count),
							  values, count);
	if (clause->op != HNSWF_OP_NOT_EQUAL)
		return compile_ranges(clause, values, count);
	if (clause->all || count == 1)
		return compile_not_in(clause, values, count);
	return hnswf_filter_null(clause->column, false);
}
