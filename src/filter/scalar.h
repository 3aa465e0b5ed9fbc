/*
 * scalar.h
 *	  Integer keys for single values.
 *
 * These keys are stored, so they depend on no collation's order and on no OID
 * that pg_upgrade changes.
 */
#ifndef HNSWF_SCALAR_H
#define HNSWF_SCALAR_H

#include "fmgr.h"

#include "base/plane.h"

/* No value has this key. */
#define HNSWF_NULL_KEY 0

typedef enum HnswfScalarKind
{
	HNSWF_SCALAR_OPAQUE, /* all values share one key */

	/* Equal values have equal keys. */
	HNSWF_SCALAR_HASHED,
	HNSWF_SCALAR_ENUM,
	HNSWF_SCALAR_TEXT,
	HNSWF_SCALAR_BPCHAR,
	HNSWF_SCALAR_UUID,

	/* Also, a greater value never has a lesser key. */
	HNSWF_SCALAR_BOOL,
	HNSWF_SCALAR_INTEGER,
	HNSWF_SCALAR_FLOAT,
	HNSWF_SCALAR_NUMERIC,
	HNSWF_SCALAR_DATETIME,
	HNSWF_SCALAR_INTERVAL,
	HNSWF_SCALAR_INT64 /* time and money */
} HnswfScalarKind;

typedef struct HnswfScalarType
{
	HnswfScalarKind kind;
	int width; /* of a key, in bytes */
	Oid type;  /* never a domain */

	/* HNSWF_KEYS_BUILT_IN, _NULL_ONLY, or what identifies its hash function. */
	HnswfKeyKind key_kind;

	/* For HNSWF_SCALAR_HASHED. */
	Oid collation;
	Oid operand; /* the type that its equality operator is declared for */
	FmgrInfo *hash;
} HnswfScalarType;

/*
 * Where a comparand falls among the keys: the values with keys below "low" are
 * less, and those with keys above "high" greater.  So low is high + 1 if it
 * falls between two keys.
 */
typedef struct HnswfKeySpan
{
	uint64 low;
	uint64 high;
	bool exact; /* every value with the key "low" equals it */
} HnswfKeySpan;

/*
 * Equal hashes do not prove values equal, so they cannot refute "<>".  Strings
 * and UUIDs therefore also store their bytes, when these fit: an "inline
 * value".
 */
#define HNSWF_INLINE_PLANES 2

typedef struct HnswfInlineValue
{
	uint64 words[HNSWF_INLINE_PLANES];
} HnswfInlineValue;

/* No value is stored with a first word of all ones. */
#define HNSWF_INLINE_NULL ((HnswfInlineValue){{PG_UINT64_MAX, 0}})
#define HNSWF_INLINE_TOO_LONG                                                  \
	((HnswfInlineValue){{PG_UINT64_MAX, PG_UINT64_MAX}})

static inline bool
hnswf_inline_equal(HnswfInlineValue a, HnswfInlineValue b)
{
	return ((a.words[0] ^ b.words[0]) | (a.words[1] ^ b.words[1])) == 0;
}

static inline uint64
hnswf_max_key(int width)
{
	return PG_UINT64_MAX >> (64 - 8 * width);
}

static inline bool
hnswf_scalar_is_ordered(const HnswfScalarType *type)
{
	return type->kind >= HNSWF_SCALAR_BOOL;
}

static inline bool
hnswf_scalar_is_inlined(const HnswfScalarType *type)
{
	return type->kind >= HNSWF_SCALAR_TEXT && type->kind <= HNSWF_SCALAR_UUID;
}

/* The width of a hashed key, and that of one which only tells NULL apart. */
#define HNSWF_HASH_WIDTH 4
#define HNSWF_OPAQUE_WIDTH 1

/* As the catalogs describe the type now. */
extern HnswfScalarType hnswf_scalar_type(Oid type, Oid collation);

/* Can a comparand of this type be placed among the keys? */
extern bool hnswf_scalar_accepts(const HnswfScalarType *type, Oid operand);

extern HnswfKeySpan hnswf_scalar_span(const HnswfScalarType *type, Datum value,
									  Oid operand);

static inline uint64
hnswf_scalar_key(const HnswfScalarType *type, Datum value)
{
	return hnswf_scalar_span(type, value, type->type).low;
}

/* HNSWF_INLINE_TOO_LONG for a value that does not fit. */
extern HnswfInlineValue hnswf_inline_value(Datum value, Oid operand);

#endif
