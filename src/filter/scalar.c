/*
 * scalar.c
 *	  Integer keys for single values.
 */
#include "postgres.h"

#include <math.h>

#include "access/transam.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "common/int128.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"
#include "utils/uuid.h"

#include "base/compat.h"
#include "filter/decimal.h"
#include "filter/scalar.h"

typedef struct Bytes
{
	const char *data;
	int length;
} Bytes;

/* The types that we know; the kind is opaque for any other. */
static HnswfScalarType
builtin_type(Oid type)
{
	switch (type)
	{
		case BOOLOID:
			return (HnswfScalarType){HNSWF_SCALAR_BOOL, 1, type};
		case INT2OID:
			return (HnswfScalarType){HNSWF_SCALAR_INTEGER, 2, type};
		case INT4OID:
			return (HnswfScalarType){HNSWF_SCALAR_INTEGER, 4, type};
		case INT8OID:
			return (HnswfScalarType){HNSWF_SCALAR_INTEGER, 8, type};
		case FLOAT4OID:
			return (HnswfScalarType){HNSWF_SCALAR_FLOAT, 4, type};
		case FLOAT8OID:
			return (HnswfScalarType){HNSWF_SCALAR_FLOAT, 8, type};
		case NUMERICOID:
			return (HnswfScalarType){HNSWF_SCALAR_NUMERIC, 8, type};
		case DATEOID:
			return (HnswfScalarType){HNSWF_SCALAR_DATETIME, 4, type};
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return (HnswfScalarType){HNSWF_SCALAR_DATETIME, 8, type};
		case INTERVALOID:
			return (HnswfScalarType){HNSWF_SCALAR_INTERVAL, 8, type};
		case TIMEOID:
		case MONEYOID:
			return (HnswfScalarType){HNSWF_SCALAR_INT64, 8, type};
		case TEXTOID:
		case VARCHAROID:
		case NAMEOID:
			return (HnswfScalarType){HNSWF_SCALAR_TEXT, 4, type};
		case BPCHAROID:
			return (HnswfScalarType){HNSWF_SCALAR_BPCHAR, 4, type};
		case UUIDOID:
			return (HnswfScalarType){HNSWF_SCALAR_UUID, 4, type};
		default:
			return (HnswfScalarType){HNSWF_SCALAR_OPAQUE, HNSWF_OPAQUE_WIDTH,
									 type};
	}
}

static bool
is_deterministic(Oid collation)
{
	return !OidIsValid(collation) || collation == DEFAULT_COLLATION_OID ||
		   get_collation_isdeterministic(collation);
}

/*
 * Goes by the source text or symbol, as pg_upgrade changes a function's OID.  A
 * function with a parsed body has neither, and goes by its name.
 */
static HnswfKeyKind
identify_function(Oid function)
{
	HeapTuple tuple;
	const char *source;
	uint32 hash;
	bool isnull;

	if (function < FirstGenbkiObjectId)
		return HNSWF_KEYS_CORE_HASH;
	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	source = TextDatumGetCString(
		SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &isnull));
	if (*source == '\0')
		source = NameStr(((Form_pg_proc) GETSTRUCT(tuple))->proname);
	hash = hash_bytes((const unsigned char *) source, (int) strlen(source));
	ReleaseSysCache(tuple);
	return Max(hash, HNSWF_KEYS_CORE_HASH + 1);
}

/*
 * Identifies the hash function of a type, or of its elements or bounds.
 * ALTER TYPE can change a composite's hash without touching the index, so a
 * type that holds one at any depth has no stable hash.
 */
static HnswfKeyKind
identify_hash(Oid type)
{
	TypeCacheEntry *entry = lookup_type_cache(
		getBaseType(type),
		TYPECACHE_HASH_PROC | TYPECACHE_RANGE_INFO | TYPECACHE_MULTIRANGE_INFO);

	if (entry->typtype == TYPTYPE_COMPOSITE || !OidIsValid(entry->hash_proc))
		return HNSWF_KEYS_NULL_ONLY;
	if (entry->typtype == TYPTYPE_MULTIRANGE)
		return identify_hash(entry->rngtype->type_id);
	if (entry->typtype == TYPTYPE_RANGE)
		return is_deterministic(entry->rng_collation)
				   ? identify_hash(entry->rngelemtype->type_id)
				   : HNSWF_KEYS_NULL_ONLY;
	if (OidIsValid(entry->typelem))
		return identify_hash(entry->typelem);
	return identify_function(entry->hash_proc);
}

static HnswfScalarType
hashed_type(TypeCacheEntry *entry, Oid collation)
{
	HnswfScalarType result = {HNSWF_SCALAR_OPAQUE, HNSWF_OPAQUE_WIDTH,
							  entry->type_id, identify_hash(entry->type_id)};

	if (result.key_kind != HNSWF_KEYS_NULL_ONLY)
	{
		result.kind = HNSWF_SCALAR_HASHED;
		result.width = HNSWF_HASH_WIDTH;
		result.collation = collation;
		result.operand = entry->hash_opintype;
		result.hash = &entry->hash_proc_finfo;
	}
	return result;
}

HnswfScalarType
hnswf_scalar_type(Oid type, Oid collation)
{
	HnswfScalarType result = builtin_type(type);
	TypeCacheEntry *entry;

	result.key_kind = HNSWF_KEYS_BUILT_IN;
	if (!is_deterministic(collation))
		return (HnswfScalarType){HNSWF_SCALAR_OPAQUE, HNSWF_OPAQUE_WIDTH,
								 getBaseType(type), HNSWF_KEYS_BUILT_IN};
	if (result.kind != HNSWF_SCALAR_OPAQUE)
		return result;

	entry =
		lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC_FINFO);
	if (entry->typtype == TYPTYPE_DOMAIN)
		return hnswf_scalar_type(getBaseType(type), collation);
	if (entry->typtype == TYPTYPE_ENUM)
		return (HnswfScalarType){HNSWF_SCALAR_ENUM, 4, type,
								 HNSWF_KEYS_BUILT_IN};
	if (entry->typtype == TYPTYPE_COMPOSITE || OidIsValid(entry->typelem))
		return result;
	return hashed_type(entry, collation);
}

bool
hnswf_scalar_accepts(const HnswfScalarType *type, Oid operand)
{
	switch (type->kind)
	{
		case HNSWF_SCALAR_OPAQUE:
			return false;
		case HNSWF_SCALAR_HASHED:
			return operand == type->type || operand == type->operand;
		case HNSWF_SCALAR_ENUM:
			return operand == type->type || operand == ANYENUMOID;
		case HNSWF_SCALAR_INT64:
			return operand == type->type;
		default:
			return builtin_type(operand).kind == type->kind;
	}
}

static HnswfKeySpan
single_key(uint64 key, bool exact)
{
	return (HnswfKeySpan){key, key, exact};
}

static HnswfKeySpan
hash_span(uint32 hash)
{
	return single_key(Max(hash, HNSWF_NULL_KEY + 1), false);
}

/* The two least values share a key, to leave one for NULL. */
static HnswfKeySpan
integer_span(int64 value, int width)
{
	int64 max = hnswf_max_key(width) >> 1;

	if (value > max)
		return single_key(hnswf_max_key(width), false);
	if (value <= -max)
		return single_key(HNSWF_NULL_KEY + 1, false);
	return single_key((uint64) value + max + 1, true);
}

static int64
integer_value(Datum value, Oid type)
{
	if (type == INT2OID)
		return DatumGetInt16(value);
	return type == INT4OID ? DatumGetInt32(value) : DatumGetInt64(value);
}

/* NaN is greatest and the two zeros are equal, as in float8_cmp_internal. */
static HnswfKeySpan
float_span(double value, int width)
{
	uint64 zero = (hnswf_max_key(width) >> 1) + 1;
	double rounded = width == 4 ? (float) value : value;
	uint64 magnitude =
		width == 4 ? DatumGetUInt32(Float4GetDatum(fabsf((float) value)))
				   : DatumGetUInt64(Float8GetDatum(fabs(value)));
	uint64 key = value < 0 ? zero - magnitude : zero + magnitude;

	if (isnan(value))
		return single_key(hnswf_max_key(width), true);
	return (HnswfKeySpan){key + (rounded < value), key - (rounded > value),
						  rounded == value};
}

static HnswfKeySpan
interval_span(const Interval *interval)
{
	int64 days = (int64) interval->month * DAYS_PER_MONTH + interval->day;
	INT128 length = int64_to_int128(interval->time);

	int128_add_int64_mul_int64(&length, days, USECS_PER_DAY);
	if (int128_compare(length, int64_to_int128(PG_INT64_MAX - 1)) >= 0)
		return single_key(PG_UINT64_MAX, false);
	if (int128_compare(length, int64_to_int128(PG_INT64_MIN)) < 0)
		return integer_span(PG_INT64_MIN, 8);
	return integer_span(int128_to_int64(length), 8);
}

/*
 * Comparison with a timestamptz converts the other value to UTC, which does
 * not keep order where the clocks change.  So we bound the local time by every
 * offset in force around the instant.
 */
static void
local_time_bounds(TimestampTz instant, Timestamp *earliest, Timestamp *latest)
{
	*earliest = DT_NOEND;
	*latest = DT_NOBEGIN;
	for (int day = -2; day <= 2; day++)
	{
		pg_time_t time = timestamptz_to_time_t(instant) + day * SECS_PER_DAY;
		struct pg_tm *tm = pg_localtime(&time, session_timezone);
		Timestamp local = instant + tm->tm_gmtoff * USECS_PER_SEC;

		*earliest = Min(*earliest, local);
		*latest = Max(*latest, local);
	}
}

static int64
day_of(Timestamp time)
{
	if (TIMESTAMP_NOT_FINITE(time))
		return time < 0 ? DATEVAL_NOBEGIN : DATEVAL_NOEND;
	return time / USECS_PER_DAY - (time % USECS_PER_DAY < 0);
}

/* Converts as the cross-type comparison operators do. */
static HnswfKeySpan
datetime_span(const HnswfScalarType *type, Datum value, Oid operand)
{
	bool zoned = type->type == TIMESTAMPTZOID;
	int overflow = 0;
	int64 low;
	int64 high;
	bool exact;
	HnswfKeySpan span;

	if (operand == DATEOID && type->type == DATEOID)
		return integer_span(DatumGetDateADT(value), type->width);

	if (operand == DATEOID && zoned)
		low = date2timestamptz_opt_overflow(DatumGetDateADT(value), &overflow);
	else if (operand == DATEOID)
		low = date2timestamp_opt_overflow(DatumGetDateADT(value), &overflow);
	else if (operand == TIMESTAMPOID && zoned)
		low = timestamp2timestamptz_opt_overflow(DatumGetTimestamp(value),
												 &overflow);
	else
		low = DatumGetTimestamp(value);

	high = low;
	if (operand == TIMESTAMPTZOID && !zoned && !TIMESTAMP_NOT_FINITE(low))
		local_time_bounds(low, &low, &high);
	exact = low == high && overflow == 0;

	if (type->type == DATEOID)
	{
		low = TIMESTAMP_NOT_FINITE(low) ? day_of(low) : day_of(low - 1) + 1;
		high = day_of(high);
	}
	span = integer_span(low, type->width);
	span.high = integer_span(high, type->width).high;
	span.exact &= exact && low == high;
	return span;
}

/* The bytes that decide whether two values of an inlined type are equal. */
static Bytes
value_bytes(Datum value, Oid operand)
{
	Bytes bytes = {DatumGetPointer(value), UUID_LEN};

	if (operand == NAMEOID)
		bytes.length = strlen(bytes.data);
	else if (operand != UUIDOID)
	{
		text *string = DatumGetTextPP(value);

		bytes.data = VARDATA_ANY(string);
		bytes.length = VARSIZE_ANY_EXHDR(string);
		if (operand == BPCHAROID)
			bytes.length = bpchartruelen(VARDATA_ANY(string), bytes.length);
	}
	return bytes;
}

HnswfKeySpan
hnswf_scalar_span(const HnswfScalarType *type, Datum value, Oid operand)
{
	Bytes bytes;
	uint64 key;

	switch (type->kind)
	{
		case HNSWF_SCALAR_OPAQUE:
			break;
		case HNSWF_SCALAR_HASHED:
			return hash_span(DatumGetUInt32(
				FunctionCall1Coll(type->hash, type->collation, value)));
		case HNSWF_SCALAR_ENUM:
			return single_key(DatumGetObjectId(value), true);
		case HNSWF_SCALAR_TEXT:
		case HNSWF_SCALAR_BPCHAR:
		case HNSWF_SCALAR_UUID:
			bytes = value_bytes(value, operand);
			return hash_span(
				hash_bytes((const unsigned char *) bytes.data, bytes.length));
		case HNSWF_SCALAR_BOOL:
			return integer_span(DatumGetBool(value), type->width);
		case HNSWF_SCALAR_INTEGER:
		case HNSWF_SCALAR_INT64:
			return integer_span(integer_value(value, operand), type->width);
		case HNSWF_SCALAR_FLOAT:
			return float_span(operand == FLOAT4OID ? DatumGetFloat4(value)
												   : DatumGetFloat8(value),
							  type->width);
		case HNSWF_SCALAR_NUMERIC:
			key = hnswf_numeric_key(DatumGetNumeric(value));
			return single_key(key, key % 2 == 0);
		case HNSWF_SCALAR_DATETIME:
			return datetime_span(type, value, operand);
		case HNSWF_SCALAR_INTERVAL:
			return interval_span(DatumGetIntervalP(value));
	}
	return single_key(HNSWF_NULL_KEY + 1, false);
}

/* Padding with zeros is unambiguous, because no string holds a zero byte. */
HnswfInlineValue
hnswf_inline_value(Datum value, Oid operand)
{
	Bytes bytes = value_bytes(value, operand);
	HnswfInlineValue result = {{0}};

	if (bytes.length > (int) sizeof(result))
		return HNSWF_INLINE_TOO_LONG;
	memcpy(&result, bytes.data, bytes.length);
	return result.words[0] == PG_UINT64_MAX ? HNSWF_INLINE_TOO_LONG : result;
}
