/*
 * operators.c
 *	  The distance operators on real[].
 *
 * They sum in floats and so overflow just as pgvector's do.  An element that is
 * NaN or infinite makes the sum so too, and only then do we look for one.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "fmgr.h"

#include "vector/array.h"
#include "vector/kernel.h"

PG_FUNCTION_INFO_V1(hnswf_l2_distance);
PG_FUNCTION_INFO_V1(hnswf_cosine_distance);
PG_FUNCTION_INFO_V1(hnswf_negative_inner_product);
PG_FUNCTION_INFO_V1(hnswf_l1_distance);
PG_FUNCTION_INFO_V1(hnswf_round_to_real);

typedef struct Operands
{
	const float *a;
	const float *b;
	int dimensions;
} Operands;

static inline Operands
get_operands(FunctionCallInfo fcinfo)
{
	Operands operands;
	int other;

	operands.a =
		hnswf_array_elements(PG_GETARG_ARRAYTYPE_P(0), &operands.dimensions);
	operands.b = hnswf_array_elements(PG_GETARG_ARRAYTYPE_P(1), &other);
	if (operands.dimensions != other)
		ereport(ERROR, (errcode(ERRCODE_DATA_EXCEPTION),
						errmsg("vectors have different dimensions, %d and %d",
							   operands.dimensions, other)));
	return operands;
}

static inline double
checked(const Operands *operands, float sum)
{
	if (unlikely(!isfinite(sum)))
	{
		hnswf_check_finite(operands->a, operands->dimensions);
		hnswf_check_finite(operands->b, operands->dimensions);
	}
	return sum;
}

Datum
hnswf_l2_distance(PG_FUNCTION_ARGS)
{
	Operands v = get_operands(fcinfo);

	PG_RETURN_FLOAT8(sqrt(
		checked(&v, hnswf_kernels->squared_distance(v.a, v.b, v.dimensions))));
}

Datum
hnswf_negative_inner_product(PG_FUNCTION_ARGS)
{
	Operands v = get_operands(fcinfo);

	PG_RETURN_FLOAT8(-checked(&v, hnswf_kernels->dot(v.a, v.b, v.dimensions)));
}

Datum
hnswf_l1_distance(PG_FUNCTION_ARGS)
{
	Operands v = get_operands(fcinfo);

	PG_RETURN_FLOAT8(
		checked(&v, hnswf_kernels->l1_distance(v.a, v.b, v.dimensions)));
}

/* NaN if either vector is zero. */
Datum
hnswf_cosine_distance(PG_FUNCTION_ARGS)
{
	Operands v = get_operands(fcinfo);
	HnswfCosineSums sums = hnswf_kernels->cosine_sums(v.a, v.b, v.dimensions);
	double cosine = checked(&v, sums.ab) / sqrt((double) sums.aa * sums.bb);

	if (cosine > 1)
		cosine = 1;
	else if (cosine < -1)
		cosine = -1;
	PG_RETURN_FLOAT8(1 - cosine);
}

static float
round_element(double element)
{
	float rounded = (float) element;

	if (unlikely(isinf(rounded)) && !isinf(element))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("vector element is out of range for type real"));
	return rounded;
}

/*
 * Core's cast from float8[], except that a tiny element becomes zero and not an
 * error.  It is left to the operator to check that the result is a vector.
 */
Datum
hnswf_round_to_real(PG_FUNCTION_ARGS)
{
	ArrayType *array = PG_GETARG_ARRAYTYPE_P(0);
	Datum *elements;
	bool *nulls;
	int count;

	deconstruct_array(array, FLOAT8OID, sizeof(float8), FLOAT8PASSBYVAL,
					  TYPALIGN_DOUBLE, &elements, &nulls, &count);
	for (int i = 0; i < count; i++)
		if (!nulls[i])
			elements[i] =
				Float4GetDatum(round_element(DatumGetFloat8(elements[i])));
	PG_RETURN_ARRAYTYPE_P(construct_md_array(
		elements, nulls, ARR_NDIM(array), ARR_DIMS(array), ARR_LBOUND(array),
		FLOAT4OID, sizeof(float4), true, TYPALIGN_INT));
}
