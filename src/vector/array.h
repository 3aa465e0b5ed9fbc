/*
 * array.h
 *	  Checking that a real[] value is a vector.
 */
#ifndef HNSWF_ARRAY_H
#define HNSWF_ARRAY_H

#include "utils/array.h"

/* Raises an error unless the array has a vector's shape and no NULL. */
extern const float *hnswf_array_elements(ArrayType *array, int *dimensions);

/* Raises an error for NaN and infinity. */
extern void hnswf_check_finite(const float *vector, int dimensions);

#endif
