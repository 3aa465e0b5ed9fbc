/*
 * column.c
 *	  The planes of a filter column, and the operators that they can test.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "filter/column.h"
#include "filter/signature.h"

HnswfKeyColumn
hnswf_key_column(Oid type, Oid collation)
{
	HnswfKeyColumn column = {.kind = HNSWF_COLUMN_SCALAR, .width = 1};
	Oid element;

	column.scalar = hnswf_scalar_type(type, collation);
	if (column.scalar.type == JSONBOID)
		column.kind = HNSWF_COLUMN_JSONB;
	else if (column.scalar.type == TSVECTOROID)
		column.kind = HNSWF_COLUMN_TSVECTOR;
	else if (column.scalar.kind != HNSWF_SCALAR_OPAQUE)
		column.width = column.scalar.width;
	else if (OidIsValid(element = get_element_type(column.scalar.type)))
	{
		HnswfScalarType scalar = hnswf_scalar_type(element, collation);

		if (scalar.kind != HNSWF_SCALAR_OPAQUE)
		{
			column.kind = HNSWF_COLUMN_ARRAY;
			column.scalar = scalar;
		}
	}
	return column;
}

bool
hnswf_column_can_test(const HnswfKeyColumn *column, HnswfOperator op,
					  Oid operand)
{
	const HnswfScalarType *scalar = &column->scalar;

	if (op == HNSWF_OP_IS_NULL || op == HNSWF_OP_IS_NOT_NULL)
		return true;
	if (op == HNSWF_OP_NONE || op == HNSWF_OP_CONDITION)
		return false;

	/*
	 * Core looks through binary-compatible casts, so an operator may belong to
	 * another type than the column's.
	 */
	switch (column->kind)
	{
		case HNSWF_COLUMN_SCALAR:
			if (op > HNSWF_OP_NOT_EQUAL ||
				!hnswf_scalar_accepts(scalar, operand))
				return false;
			if (op == HNSWF_OP_NOT_EQUAL)
				return scalar->kind != HNSWF_SCALAR_HASHED;
			return op == HNSWF_OP_EQUAL || hnswf_scalar_is_ordered(scalar);
		case HNSWF_COLUMN_ARRAY:
			if (op == HNSWF_OP_HAS_ELEMENT)
				return hnswf_scalar_accepts(scalar, operand);
			return operand == ANYARRAYOID;
		case HNSWF_COLUMN_JSONB:
			if (op == HNSWF_OP_EQUAL)
				return operand == JSONBOID;
			return op >= HNSWF_OP_CONTAINS;
		case HNSWF_COLUMN_TSVECTOR:
			return operand == TSQUERYOID;
	}
	return false;
}

bool
hnswf_column_may_decide(const HnswfKeyColumn *column, HnswfOperator op)
{
	return op == HNSWF_OP_IS_NULL || op == HNSWF_OP_IS_NOT_NULL ||
		   (column->kind == HNSWF_COLUMN_SCALAR &&
			column->scalar.kind != HNSWF_SCALAR_HASHED);
}

static void
encode_scalar(const HnswfKeyColumn *column, Datum value, bool isnull,
			  uint64 *keys)
{
	const HnswfScalarType *scalar = &column->scalar;

	keys[0] = isnull ? HNSWF_NULL_KEY : hnswf_scalar_key(scalar, value);
	if (hnswf_scalar_is_spelled(scalar))
	{
		HnswfSpelling spelling =
			isnull ? HNSWF_NULL_SPELLING
				   : hnswf_scalar_spelling(value, scalar->type);

		memcpy(keys + 1, &spelling, sizeof(spelling));
	}
}

void
hnswf_column_encode(const HnswfKeyColumn *column, Datum value, bool isnull,
					uint64 *keys)
{
	HnswfSignature signature = {.nwords = column->words};

	if (column->kind == HNSWF_COLUMN_SCALAR)
	{
		encode_scalar(column, value, isnull, keys);
		return;
	}

	keys[0] = isnull ? HNSWF_NULL_KEY : HNSWF_NULL_KEY + 1;
	if (!isnull && column->kind == HNSWF_COLUMN_ARRAY)
		hnswf_sign_array(&signature, &column->scalar, value,
						 column->scalar.type);
	else if (!isnull && column->kind == HNSWF_COLUMN_JSONB)
		hnswf_sign_jsonb(&signature, value, HNSWF_ROOT_TERM, true);
	else if (!isnull)
		hnswf_sign_tsvector(&signature, value);
	memcpy(keys + 1, signature.words, column->words * sizeof(uint64));
}
