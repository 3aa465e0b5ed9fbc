/*
 * input.c
 *	  Reading the values of a vector column.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/varbit.h"

#include "base/compat.h"
#include "vector/array.h"
#include "vector/input.h"
#include "vector/kernel.h"
#include "vector/opclasses.h"
#include "vector/sparse.h"

/* How pgvector stores its dense types; the elements follow. */
typedef struct PgvectorHeader
{
	int32 vl_len_;
	int16 dimensions;
	int16 unused;
} PgvectorHeader;

/* The indexes follow, and then the weights. */
typedef struct SparsevecHeader
{
	int32 vl_len_;
	int32 dimensions;
	int32 nonzero;
	int32 unused;
} SparsevecHeader;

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
SUPPORT_FUNCTION(hnswf_real_l1_support, HNSWF_REAL_ARRAY, HNSWF_L1);
SUPPORT_FUNCTION(hnswf_vector_l1_support, HNSWF_VECTOR, HNSWF_L1);
SUPPORT_FUNCTION(hnswf_halfvec_l1_support, HNSWF_HALFVEC, HNSWF_L1);
SUPPORT_FUNCTION(hnswf_bit_hamming_support, HNSWF_BIT, HNSWF_HAMMING);
SUPPORT_FUNCTION(hnswf_bit_jaccard_support, HNSWF_BIT, HNSWF_JACCARD);
SUPPORT_FUNCTION(hnswf_sparsevec_l2_support, HNSWF_SPARSEVEC, HNSWF_SPARSE_L2);
SUPPORT_FUNCTION(hnswf_sparsevec_cosine_support, HNSWF_SPARSEVEC,
				 HNSWF_SPARSE_COSINE);
SUPPORT_FUNCTION(hnswf_sparsevec_ip_support, HNSWF_SPARSEVEC,
				 HNSWF_SPARSE_INNER_PRODUCT);
SUPPORT_FUNCTION(hnswf_sparsevec_l1_support, HNSWF_SPARSEVEC, HNSWF_SPARSE_L1);

static void
check_bit_length(int length)
{
	if (length < 1)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("vector must not be empty"));
	if (length > HNSWF_MAX_BIT_DIMENSIONS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("vector cannot have more than %d bits",
					   HNSWF_MAX_BIT_DIMENSIONS));
}

HnswfVectorColumn
hnswf_vector_column(Relation index)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(index), 0);
	int32 typmod = attribute->atttypmod;
	Oid type = getBaseTypeAndTypmod(attribute->atttypid, &typmod);
	HnswfVectorColumn column;

	if (!RegProcedureIsValid(index_getprocid(index, 1, HNSWF_SUPPORT_PROC)))
		hnswf_report_no_vector(index, type);

	FunctionCall1(index_getprocinfo(index, 1, HNSWF_SUPPORT_PROC),
				  PointerGetDatum(&column));

	/* That of bit varying is only the greatest length. */
	column.dimensions = type == VARBITOID ? 0 : Max(typmod, 0);
	if (column.format == HNSWF_BIT && column.dimensions > 0)
		check_bit_length(column.dimensions);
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

static void
check_size(bool fits)
{
	if (!fits)
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
						errmsg("vector's size does not match its dimensions")));
}

/* pgvector itself keeps out NaN and infinity. */
static const void *
read_pgvector(Datum value, size_t element_size, int *dimensions)
{
	const PgvectorHeader *header = (PgvectorHeader *) PG_DETOAST_DATUM(value);

	*dimensions = VARSIZE(header) >= sizeof(*header) ? header->dimensions : 0;
	check_size(*dimensions >= 1 && *dimensions <= HNSWF_MAX_DIMENSIONS &&
			   VARSIZE(header) == sizeof(*header) + *dimensions * element_size);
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

static const float *
read_bits(Datum value, int *dimensions)
{
	VarBit *bits = DatumGetVarBitP(value);
	float *vector;

	*dimensions = VARBITLEN(bits);
	check_bit_length(*dimensions);
	vector = palloc(*dimensions * sizeof(float));
	for (int i = 0; i < *dimensions; i++)
		vector[i] = (float) (VARBITS(bits)[i / BITS_PER_BYTE] >>
								 (BITS_PER_BYTE - 1 - i % BITS_PER_BYTE) &
							 1);
	return vector;
}

/* pgvector keeps the indexes distinct, and the weights finite and not zero. */
static const float *
read_sparsevec(Datum value, int *dimensions)
{
	const SparsevecHeader *header = (SparsevecHeader *) PG_DETOAST_DATUM(value);
	const uint32 *indexes = (const uint32 *) (header + 1);
	HnswfSparse *vector = palloc0(sizeof(HnswfSparse));
	HnswfTerm *terms;
	int n;

	check_size(VARSIZE(header) >= sizeof(*header));
	*dimensions = header->dimensions;
	n = header->nonzero;
	check_size(*dimensions >= 1 && *dimensions <= HNSWF_MAX_SPARSE_DIMENSIONS &&
			   n >= 0 && n <= HNSWF_MAX_NONZERO &&
			   VARSIZE(header) == sizeof(*header) + n * sizeof(HnswfTerm));

	terms = palloc(n * sizeof(HnswfTerm));
	for (int i = 0; i < n; i++)
		terms[i] = (HnswfTerm){indexes[i], ((const float *) (indexes + n))[i]};
	hnswf_make_sparse(terms, n, vector);
	pfree(terms);
	return (const float *) vector;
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
		case HNSWF_BIT:
			return read_bits(value, dimensions);
		case HNSWF_SPARSEVEC:
			return read_sparsevec(value, dimensions);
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
