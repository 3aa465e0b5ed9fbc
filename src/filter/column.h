/*
 * column.h
 *	  The planes of a filter column, and the operators that they can test.
 */
#ifndef HNSWF_COLUMN_H
#define HNSWF_COLUMN_H

#include "access/attnum.h"
#include "access/stratnum.h"

#include "filter/scalar.h"

typedef enum HnswfColumnKind
{
	HNSWF_COLUMN_SCALAR,
	HNSWF_COLUMN_ARRAY,
	HNSWF_COLUMN_JSONB,
	HNSWF_COLUMN_TSVECTOR
} HnswfColumnKind;

/*
 * A column's first plane holds HNSWF_NULL_KEY for NULL.  For other values it
 * holds a scalar's key, or else 1.  Any further planes are of 8 bytes, and hold
 * a scalar's inline value, or else a signature.
 */
typedef struct HnswfKeyColumn
{
	HnswfColumnKind kind;
	HnswfScalarType scalar; /* of an array, its element */
	HnswfKeyKind key_kind;
	AttrNumber attno;
	int plane; /* the first */
	int width; /* of the first */
	int words; /* further planes */
} HnswfKeyColumn;

typedef enum HnswfOperator
{
	HNSWF_OP_NONE = InvalidStrategy,

	/* The strategy numbers of the operator family filter_ops. */
	HNSWF_OP_LESS = BTLessStrategyNumber,
	HNSWF_OP_LESS_EQUAL = BTLessEqualStrategyNumber,
	HNSWF_OP_EQUAL = BTEqualStrategyNumber,
	HNSWF_OP_GREATER_EQUAL = BTGreaterEqualStrategyNumber,
	HNSWF_OP_GREATER = BTGreaterStrategyNumber,
	HNSWF_OP_NOT_EQUAL = 6,
	HNSWF_OP_OVERLAPS = 7,
	HNSWF_OP_CONTAINS = 8,
	HNSWF_OP_CONTAINED = 9,
	HNSWF_OP_EXISTS = 10,
	HNSWF_OP_EXISTS_ANY = 11,
	HNSWF_OP_EXISTS_ALL = 12,
	HNSWF_OP_PATH_EXISTS = 13,
	HNSWF_OP_MATCHES = 14,
	HNSWF_OP_CONDITION = 15, /* carries a derived condition */

	HNSWF_OP_IS_NULL,
	HNSWF_OP_IS_NOT_NULL,
	HNSWF_OP_HAS_ELEMENT, /* value = ANY (column) */
	HNSWF_OP_TEXT_EQUAL,  /* column ->> key = value */
	HNSWF_OP_STARTS_WITH,
	HNSWF_OP_LIKE
} HnswfOperator;

static inline bool
hnswf_tests_prefix(HnswfOperator op)
{
	return op == HNSWF_OP_STARTS_WITH || op == HNSWF_OP_LIKE;
}

/*
 * Sets kind, scalar, key_kind and width, for keys that were made as "stored"
 * says.  For HNSWF_KEYS_UNRECORDED, for keys as a build would make them now.
 */
extern HnswfKeyColumn hnswf_key_column(Oid type, Oid collation,
									   HnswfKeyKind stored);

/* "operand" is the type that the operator declares for the comparand. */
extern bool hnswf_column_can_test(const HnswfKeyColumn *column,
								  HnswfOperator op, Oid operand);

/* Given that they can test it, might they pass nothing but the matches? */
extern bool hnswf_column_may_decide(const HnswfKeyColumn *column,
									HnswfOperator op);

/* Writes the key of each of the column's planes. */
extern void hnswf_column_encode(const HnswfKeyColumn *column, Datum value,
								bool isnull, uint64 *keys);

#endif
