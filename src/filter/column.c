/*
 * column.c
 *	  The planes of a filter column, and the operators that they can test.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "filter/column.h"
#include "filter/signature.h"

static HnswfKeyColumn
simple_column(HnswfColumnKind kind, HnswfScalarType scalar)
{
	return (HnswfKeyColumn){kind, scalar, scalar.key_kind,
							.width =
								kind == HNSWF_COLUMN_SCALAR ? scalar.width : 1};
}

/* The planes that a hash function fills, though that may be gone or changed. */
static HnswfKeyColumn
hashed_column(HnswfColumnKind kind, HnswfScalarType scalar, HnswfKeyKind stored)
{
	if (scalar.key_kind != stored)
		scalar = (HnswfScalarType){HNSWF_SCALAR_OPAQUE, HNSWF_HASH_WIDTH,
								   scalar.type, HNSWF_KEYS_ABANDONED};
	return simple_column(kind, scalar);
}

HnswfKeyColumn
hnswf_key_column(Oid type, Oid collation, HnswfKeyKind stored)
{
	HnswfScalarType whole = hnswf_scalar_type(type, collation);
	HnswfScalarType scalar = whole;
	HnswfColumnKind kind = HNSWF_COLUMN_SCALAR;
	Oid element;

	if (whole.type == JSONBOID || whole.type == TSVECTOROID)
	{
		whole.key_kind = HNSWF_KEYS_BUILT_IN;
		return simple_column(whole.type == JSONBOID ? HNSWF_COLUMN_JSONB
													: HNSWF_COLUMN_TSVECTOR,
							 whole);
	}
	if (whole.kind == HNSWF_SCALAR_OPAQUE &&
		OidIsValid(element = get_element_type(whole.type)))
	{
		kind = HNSWF_COLUMN_ARRAY;
		scalar = hnswf_scalar_type(element, collation);
	}

	if (scalar.key_kind == HNSWF_KEYS_BUILT_IN)
		return scalar.kind == HNSWF_SCALAR_OPAQUE
				   ? simple_column(HNSWF_COLUMN_SCALAR, whole)
				   : simple_column(kind, scalar);

	if (stored == HNSWF_KEYS_UNRECORDED)
		stored = scalar.key_kind;
	if (stored != HNSWF_KEYS_NULL_ONLY)
		return hashed_column(kind, scalar, stored);
	return simple_column(HNSWF_COLUMN_SCALAR,
						 (HnswfScalarType){HNSWF_SCALAR_OPAQUE,
										   HNSWF_OPAQUE_WIDTH, whole.type,
										   HNSWF_KEYS_NULL_ONLY});
}

bool
hnswf_column_can_test(const HnswfKeyColumn *column, HnswfOperator op,
					  Oid operand)
{
	const HnswfScalarType *scalar = &column->scalar;

	if (op == HNSWF_OP_IS_NULL || op == HNSWF_OP_IS_NOT_NULL)
		return true;
	if (op == HNSWF_OP_NONE || op == HNSWF_OP_CONDITION ||
		column->key_kind == HNSWF_KEYS_ABANDONED)
		return false;
	if (hnswf_tests_prefix(op))
		return column->kind == HNSWF_COLUMN_SCALAR &&
			   scalar->kind == HNSWF_SCALAR_TEXT;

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
			column->scalar.kind != HNSWF_SCALAR_HASHED &&
			!hnswf_tests_prefix(op));
}

static void
encode_scalar(const HnswfKeyColumn *column, Datum value, bool isnull,
			  uint64 *keys)
{
	const HnswfScalarType *scalar = &column->scalar;

	keys[0] = isnull ? HNSWF_NULL_KEY : hnswf_scalar_key(scalar, value);
	if (hnswf_scalar_is_inlined(scalar))
	{
		HnswfInlineValue inline_value =
			isnull ? HNSWF_INLINE_NULL
				   : hnswf_inline_value(value, scalar->type);

		memcpy(keys + 1, &inline_value, sizeof(inline_value));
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
