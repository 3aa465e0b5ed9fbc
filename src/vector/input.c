/*
 * input.c
 *	  Reading real[], vector and halfvec values.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "vector/array.h"
#include "vector/input.h"
#include "vector/kernel.h"

/* How pgvector stores both of its types; the elements follow. */
typedef struct PgvectorHeader
{
	int32 vl_len_;
	int16 dimensions;
	int16 unused;
} PgvectorHeader;

/* An operator class's support function fills in a HnswfVectorColumn. */
#define SUPPORT_FUNCTION(name, its_format, its_metric)                         \
	PG_FUNCTION_INFO_V1(name);                                                 \
	Datum name(PG_FUNCTION_ARGS)                                               \
	{                                                                          \
		*(HnswfVectorColumn *) PG_GETARG_POINTER(0) = (HnswfVectorColumn){     \
			.format = (its_format), .metric = (its_metric)};                   \
		PG_RETURN_VOID();                                                      \
	}                                                                          \
	extern int no_such_variable

SUPPORT_FUNCTION(hnswf_real_l2_support, HNSWF_REAL_ARRAY, HNSWF_L2);
SUPPORT_FUNCTION(hnswf_real_cosine_support, HNSWF_REAL_ARRAY, HNSWF_COSINE);
SUPPORT_FUNCTION(hnswf_real_ip_support, HNSWF_REAL_ARRAY, HNSWF_INNER_PRODUCT);
SUPPORT_FUNCTION(hnswf_vector_l2_support, HNSWF_VECTOR, HNSWF_L2);
SUPPORT_FUNCTION(hnswf_vector_cosine_support, HNSWF_VECTOR, HNSWF_COSINE);
SUPPORT_FUNCTION(hnswf_vector_ip_support, HNSWF_VECTOR, HNSWF_INNER_PRODUCT);
SUPPORT_FUNCTION(hnswf_halfvec_l2_support, HNSWF_HALFVEC, HNSWF_L2);
SUPPORT_FUNCTION(hnswf_halfvec_cosine_support, HNSWF_HALFVEC, HNSWF_COSINE);
SUPPORT_FUNCTION(hnswf_halfvec_ip_support, HNSWF_HALFVEC, HNSWF_INNER_PRODUCT);

/* Goes by the name, which is enough to choose a hint. */
static bool
is_pgvector_type(Oid type)
{
	HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
	const char *name;
	bool result;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for type %u", type);
	name = NameStr(((Form_pg_type) GETSTRUCT(tuple))->typname);
	result = strcmp(name, "vector") == 0 || strcmp(name, "halfvec") == 0;
	ReleaseSysCache(tuple);
	return result;
}

static void
report_no_vector(Relation index, Oid type)
{
	if (is_pgvector_type(type))
		ereport(
			ERROR,
			(errcode(ERRCODE_UNDEFINED_OBJECT),
			 errmsg("first column of index \"%s\" has no vector operator class",
					RelationGetRelationName(index)),
			 errhint(
				 "Run CREATE EXTENSION hnswf_vector to index pgvector's types.")));
	ereport(
		ERROR,
		(errcode(ERRCODE_DATATYPE_MISMATCH),
		 errmsg("first column of index \"%s\" is not a vector",
				RelationGetRelationName(index)),
		 errdetail("The column has type %s.", format_type_be(type)),
		 errhint(
			 "List a column of type real[], vector or halfvec first, and the filter columns after it.")));
}

HnswfVectorColumn
hnswf_vector_column(Relation index)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(index), 0);
	int32 typmod = attribute->atttypmod;
	Oid type = getBaseTypeAndTypmod(attribute->atttypid, &typmod);
	HnswfVectorColumn column;

	if (!RegProcedureIsValid(index_getprocid(index, 1, HNSWF_SUPPORT_PROC)))
		report_no_vector(index, type);

	FunctionCall1(index_getprocinfo(index, 1, HNSWF_SUPPORT_PROC),
				  PointerGetDatum(&column));
	column.dimensions = Max(typmod, 0);
	return column;
}

/* Core would ask for that column's order, which the index does not have. */
void
hnswf_check_one_vector(Relation index)
{
	for (int attno = 2; attno <= IndexRelationGetNumberOfKeyAttributes(index);
		 attno++)
	{
		if (RegProcedureIsValid(
				index_getprocid(index, attno, HNSWF_SUPPORT_PROC)))
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("index \"%s\" cannot have more than one vector column",
					   RelationGetRelationName(index)),
				errhint(
					"Give \"%s\" an index of its own, or the operator class filter_ops if it is a filter column.",
					NameStr(TupleDescAttr(RelationGetDescr(index), attno - 1)
								->attname)));
	}
}

static const float *
read_array(Datum value, int *dimensions)
{
	const float *vector =
		hnswf_array_elements(DatumGetArrayTypeP(value), dimensions);

	if (!isfinite(hnswf_kernels->dot(vector, vector, *dimensions)))
		hnswf_check_finite(vector, *dimensions);
	return vector;
}

/* pgvector itself keeps out NaN and infinity. */
static const void *
read_pgvector(Datum value, size_t element_size, int *dimensions)
{
	const PgvectorHeader *header = (PgvectorHeader *) PG_DETOAST_DATUM(value);

	*dimensions = VARSIZE(header) >= sizeof(*header) ? header->dimensions : 0;
	if (*dimensions < 1 || *dimensions > HNSWF_MAX_DIMENSIONS ||
		VARSIZE(header) != sizeof(*header) + *dimensions * element_size)
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
						errmsg("vector's size does not match its dimensions")));
	return header + 1;
}

/*
 * Moved into place, a finite half's bits make a float that is too small by the
 * difference of the exponents' biases, also when the half is subnormal.
 */
static inline float
half_to_float(uint16 half)
{
	uint32 bits = (uint32) (half & 0x8000) << 16 | (uint32) (half & 0x7FFF)
													   << 13;
	float single;

	memcpy(&single, &bits, sizeof(single));
	return single * 0x1p112f;
}

static const float *
read_halfvec(Datum value, int *dimensions)
{
	const uint16 *halves = read_pgvector(value, sizeof(uint16), dimensions);
	float *vector = palloc(*dimensions * sizeof(float));

	for (int i = 0; i < *dimensions; i++)
		vector[i] = half_to_float(halves[i]);
	return vector;
}

const float *
hnswf_vector_read(HnswfVectorFormat format, Datum value, int *dimensions)
{
	switch (format)
	{
		case HNSWF_REAL_ARRAY:
			return read_array(value, dimensions);
		case HNSWF_VECTOR:
			return read_pgvector(value, sizeof(float), dimensions);
		case HNSWF_HALFVEC:
			return read_halfvec(value, dimensions);
	}
	pg_unreachable();
}

void
hnswf_check_dimensions(Relation index, int expected, int actual)
{
	if (actual != expected)
		ereport(
			ERROR,
			(errcode(ERRCODE_DATA_EXCEPTION),
			 errmsg("index \"%s\" expects %d dimensions, not %d",
					RelationGetRelationName(index), expected, actual),
			 errhint(
				 "Unless the column's type fixes the length, the first vector does, until VACUUM (INDEX_CLEANUP on) finds none left.")));
}
