/*
 * array.c
 *	  Checking that a real[] value is a vector.
 *
 * The messages show no elements: the caller may not be allowed to see the row.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "vector/array.h"
#include "vector/code.h"

const float *
hnswf_array_elements(ArrayType *array, int *dimensions)
{
	if (ARR_NDIM(array) > 1)
		ereport(ERROR, (errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
						errmsg("vector must be a one-dimensional array")));

	*dimensions = ARR_NDIM(array) == 1 ? ARR_DIMS(array)[0] : 0;
	if (*dimensions < 1)
		ereport(ERROR, (errcode(ERRCODE_DATA_EXCEPTION),
						errmsg("vector must not be empty")));
	if (*dimensions > HNSWF_MAX_DIMENSIONS)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("vector cannot have more than %d dimensions",
							   HNSWF_MAX_DIMENSIONS)));
	if (ARR_HASNULL(array) && array_contains_nulls(array))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("vector must not contain nulls")));

	return (const float *) ARR_DATA_PTR(array);
}

void
hnswf_check_finite(const float *vector, int dimensions)
{
	for (int i = 0; i < dimensions; i++)
	{
		/* With some C libraries, isfinite() is a function call. */
		if (!(fabsf(vector[i]) <= FLT_MAX))
			ereport(ERROR, (errcode(ERRCODE_DATA_EXCEPTION),
							isnan(vector[i])
								? errmsg("vector must not contain NaN")
								: errmsg("vector must not contain infinity")));
	}
}
