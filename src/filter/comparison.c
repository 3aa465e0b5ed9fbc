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
	return hnswf_test_exact_if(
		hnswf_test_keys(clause->column,
						hnswf_set_of(ranges, clause->all ? 1 : count)),
		exact);
}

/* Adds to a test of hashes one of the values themselves, if they all fit. */
static HnswfFilter *
confirm_hashes(const HnswfClause *clause, HnswfFilter *hashes,
			   const Datum *values, int count)
{
	HnswfSpellingSet *spellings = hnswf_spellings_create(count);

	for (int i = 0; i < count; i++)
	{
		HnswfSpelling spelling =
			hnswf_scalar_spelling(values[i], clause->operand);

		if (hnswf_same_spelling(spelling, HNSWF_NO_SPELLING))
			return hashes;
		hnswf_spellings_add(spellings, spelling);
	}
	return hnswf_test_exact_if(
		hnswf_test_both(hashes, hnswf_test_spelling(clause->column, spellings)),
		!clause->all || count == 1);
}

/* Only a comparand that the planes can identify rules any row out. */
static HnswfFilter *
compile_not_in(const HnswfClause *clause, const Datum *values, int count)
{
	const HnswfKeyColumn *column = clause->column;
	HnswfKeyRange *ranges = palloc((count + 1) * sizeof(HnswfKeyRange));
	HnswfSpellingSet *spellings = NULL;
	int nranges = 0;
	HnswfKeySet others;

	ranges[nranges++] = (HnswfKeyRange){HNSWF_NULL_KEY, HNSWF_NULL_KEY};
	if (hnswf_scalar_is_spelled(&column->scalar))
	{
		spellings = hnswf_spellings_create(count + 1);
		hnswf_spellings_add(spellings, HNSWF_NULL_SPELLING);
	}

	for (int i = 0; i < count; i++)
	{
		HnswfKeySpan span = comparand_span(clause, values[i]);

		if (spellings != NULL)
		{
			HnswfSpelling spelling =
				hnswf_scalar_spelling(values[i], clause->operand);

			span.exact = !hnswf_same_spelling(spelling, HNSWF_NO_SPELLING);
			if (span.exact)
				hnswf_spellings_add(spellings, spelling);
		}
		if (span.exact)
			ranges[nranges++] = (HnswfKeyRange){span.low, span.low};
	}

	others = hnswf_set_complement(hnswf_set_of(ranges, nranges),
								  hnswf_max_key(column->width));
	return hnswf_test_exact_if(
		spellings == NULL || nranges == 1
			? hnswf_test_keys(column, others)
			: hnswf_test_other_spelling(column, spellings, others),
		nranges == count + 1);
}

HnswfFilter *
hnswf_compile_comparison(const HnswfClause *clause, const Datum *values,
						 int count)
{
	if (clause->op == HNSWF_OP_EQUAL && clause->be_exact &&
		hnswf_scalar_is_spelled(&clause->column->scalar))
		return confirm_hashes(clause, compile_ranges(clause, values, count),
							  values, count);
	if (clause->op != HNSWF_OP_NOT_EQUAL)
		return compile_ranges(clause, values, count);
	if (clause->all || count == 1)
		return compile_not_in(clause, values, count);
	return hnswf_test_null(clause->column, false);
}
