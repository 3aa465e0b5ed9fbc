/*
 * input.h
 *	  Reading the values of a vector column.
 */
#ifndef HNSWF_INPUT_H
#define HNSWF_INPUT_H

#include "utils/relcache.h"

#include "vector/code.h"

/* What a vector operator class holds. */
#define HNSWF_DISTANCE_STRATEGY 1
#define HNSWF_SUPPORT_PROC 1

typedef enum HnswfVectorFormat
{
	HNSWF_REAL_ARRAY,
	HNSWF_VECTOR,
	HNSWF_HALFVEC,
	HNSWF_BIT,
	HNSWF_SPARSEVEC
} HnswfVectorFormat;

/* The first column of an index. */
typedef struct HnswfVectorColumn
{
	HnswfVectorFormat format;
	HnswfMetric metric;
	int dimensions; /* from the type modifier, or 0 */
} HnswfVectorColumn;

/* Raises an error if the first column is no vector. */
extern HnswfVectorColumn hnswf_vector_column(Relation index);

/* Raises an error if a later column has a vector's operator class. */
extern void hnswf_check_one_vector(Relation index);

/*
 * A value, which may be toasted, as code.h takes it.  Raises an error for
 * anything that cannot be indexed.  The result points into the value or into
 * memory allocated in the current context.
 */
extern const float *hnswf_vector_read(HnswfVectorFormat format, Datum value,
									  int *dimensions);

/* Raises an error unless the two lengths agree. */
extern void hnswf_check_dimensions(Relation index, int expected, int actual);

#endif
