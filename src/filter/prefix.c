/*
 * prefix.c
 *	  Compiling LIKE and starts_with() on a column of strings.
 *
 * The keys hold nothing of a string too long to be inlined, so those all pass.
 */
#include "postgres.h"

#include "base/compat.h"
#include "filter/clause.h"

/*
 * Finds the bytes that every match starts with, as many as fit, and returns
 * their number.  In no server encoding is an ASCII byte part of another
 * character.
 */
static int
fixed_start(const text *pattern, bool is_like, HnswfInlineValue *start)
{
	const char *next = VARDATA_ANY(pattern);
	const char *end = next + VARSIZE_ANY_EXHDR(pattern);
	int length = 0;

	while (next < end && length < (int) sizeof(*start))
	{
		if (is_like &&
			(*next == '%' || *next == '_' || (*next == '\\' && ++next == end)))
			break;
		((char *) start)[length++] = *next++;
	}
	return length;
}

HnswfFilter *
hnswf_compile_prefix(const HnswfClause *clause, Datum value)
{
	HnswfInlineValue start = {{0}};
	int length =
		fixed_start(DatumGetTextPP(value), clause->op == HNSWF_OP_LIKE, &start);

	if (length == 0)
		return hnswf_filter_null(clause->column, false);
	return hnswf_filter_combine(
		HNSWF_FILTER_OR,
		list_make2(hnswf_filter_inline_start(clause->column, start, length),
				   hnswf_filter_inline_start(
					   clause->column, HNSWF_INLINE_TOO_LONG, sizeof(start))));
}
