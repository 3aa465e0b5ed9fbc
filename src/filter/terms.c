/*
 * terms.c
 *	  Compiling the operators of arrays, jsonb and tsvector.
 */
#include "postgres.h"

#include "tsearch/ts_type.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "filter/clause.h"

int
hnswf_array_values(Datum array, int max, Datum **values, bool *has_null)
{
	ArrayType *flat = DatumGetArrayTypeP(array);
	int count = ArrayGetNItems(ARR_NDIM(flat), ARR_DIMS(flat));
	ArrayIterator iterator;
	int n = 0;
	bool isnull;

	if (count > max)
		return -1;
	*values = palloc((count + 1) * sizeof(Datum));
	iterator = array_create_iterator(flat, 0, NULL);
	while (array_iterate(iterator, &(*values)[n], &isnull))
		n += !isnull;
	*has_null = n < count;
	return n;
}

/* Applies another operator to each element of the comparand. */
static HnswfFilter *
compile_each(HnswfClause clause, HnswfOperator op, HnswfFilterKind kind,
			 Datum array)
{
	List *tests = NIL;
	Datum *values;
	bool has_null;
	int count =
		hnswf_array_values(array, HNSWF_MAX_ALTERNATIVES, &values, &has_null);

	if (count < 0)
		return hnswf_filter_constant(true);
	clause.op = op;
	for (int i = 0; i < count; i++)
		tests = lappend(tests, hnswf_compile_terms(&clause, values[i]));
	return hnswf_filter_combine(kind, tests);
}

static HnswfFilter *
compile_element(const HnswfClause *clause, Datum value)
{
	const HnswfKeyColumn *column = clause->column;
	HnswfKeySpan span =
		hnswf_scalar_span(&column->scalar, value, clause->operand);

	if (span.low != span.high)
		return hnswf_filter_constant(span.low < span.high);
	return hnswf_filter_term(column, hnswf_element_term(span.low));
}

static HnswfFilter *
compile_array(HnswfClause clause, Datum value)
{
	const HnswfKeyColumn *column = clause.column;
	HnswfSignature signature = {.nwords = column->words};
	ArrayType *array = DatumGetArrayTypeP(value);

	/* The column may have been cast to an array of a compatible type. */
	value = PointerGetDatum(array);
	clause.operand = getBaseType(ARR_ELEMTYPE(array));
	if (!hnswf_scalar_accepts(&column->scalar, clause.operand))
		return hnswf_filter_constant(true);

	if (clause.op == HNSWF_OP_OVERLAPS)
		return compile_each(clause, HNSWF_OP_HAS_ELEMENT, HNSWF_FILTER_OR,
							value);
	hnswf_sign_array(&signature, &column->scalar, value, clause.operand);
	if (clause.op == HNSWF_OP_CONTAINS)
		return hnswf_filter_superset(column, &signature);
	if (clause.op == HNSWF_OP_CONTAINED)
		return hnswf_filter_subset(column, &signature);
	return hnswf_filter_both(hnswf_filter_superset(column, &signature),
							 hnswf_filter_subset(column, &signature));
}

static HnswfFilter *
compile_json_text(const HnswfClause *clause, const text *string)
{
	const char *data = VARDATA_ANY(string);
	int length = VARSIZE_ANY_EXHDR(string);

	/* ->> also gives the text of objects and arrays, which have no term. */
	if (clause->op == HNSWF_OP_TEXT_EQUAL && length > 0 &&
		(data[0] == '{' || data[0] == '['))
		return hnswf_filter_term(clause->column, clause->path);
	return hnswf_filter_term(clause->column,
							 hnswf_json_text_term(clause->path, data, length));
}

static HnswfFilter *
compile_jsonb(const HnswfClause *clause, Datum value)
{
	const HnswfKeyColumn *column = clause->column;
	HnswfSignature signature = {.nwords = column->words};

	switch (clause->op)
	{
		case HNSWF_OP_EQUAL:
		case HNSWF_OP_CONTAINS:
			/* The keys on the way to a scalar add little but planes to read. */
			hnswf_sign_jsonb(&signature, value, clause->path, false);
			return hnswf_filter_superset(column, &signature);
		case HNSWF_OP_CONTAINED:
			hnswf_sign_jsonb(&signature, value, clause->path, true);
			return hnswf_filter_subset(column, &signature);
		case HNSWF_OP_EXISTS:
		case HNSWF_OP_TEXT_EQUAL:
			return compile_json_text(clause, DatumGetTextPP(value));
		case HNSWF_OP_EXISTS_ANY:
			return compile_each(*clause, HNSWF_OP_EXISTS, HNSWF_FILTER_OR,
								value);
		case HNSWF_OP_EXISTS_ALL:
			return compile_each(*clause, HNSWF_OP_EXISTS, HNSWF_FILTER_AND,
								value);
		case HNSWF_OP_PATH_EXISTS:
		case HNSWF_OP_MATCHES:
			return hnswf_compile_jsonpath(clause, value);
		default:
			return hnswf_filter_constant(true);
	}
}

/* A phrase needs both its parts.  A prefix or a negation needs no lexeme. */
static HnswfFilter *
compile_query_item(const HnswfKeyColumn *column, TSQuery query,
				   const QueryItem *item, int depth)
{
	const QueryOperand *operand = &item->qoperand;
	const QueryOperator *node = &item->qoperator;

	if (item->type == QI_VAL && !operand->prefix)
		return hnswf_filter_term(
			column, hnswf_lexeme_term(GETOPERAND(query) + operand->distance,
									  operand->length));
	if (item->type != QI_OPR || node->oper == OP_NOT ||
		depth == HNSWF_MAX_DEPTH)
		return hnswf_filter_constant(true);
	return hnswf_filter_combine(
		node->oper == OP_OR ? HNSWF_FILTER_OR : HNSWF_FILTER_AND,
		list_make2(
			compile_query_item(column, query, item + node->left, depth + 1),
			compile_query_item(column, query, item + 1, depth + 1)));
}

static HnswfFilter *
compile_tsquery(const HnswfKeyColumn *column, TSQuery query)
{
	if (query->size == 0)
		return hnswf_filter_constant(false);
	return compile_query_item(column, query, GETQUERY(query), 0);
}

HnswfFilter *
hnswf_compile_terms(const HnswfClause *clause, Datum value)
{
	if (clause->column->kind == HNSWF_COLUMN_JSONB)
		return compile_jsonb(clause, value);
	if (clause->column->kind == HNSWF_COLUMN_TSVECTOR)
		return compile_tsquery(clause->column, DatumGetTSQuery(value));
	if (clause->op == HNSWF_OP_HAS_ELEMENT)
		return compile_element(clause, value);
	return compile_array(*clause, value);
}
