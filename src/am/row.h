/*
 * row.h
 *	  Turning a table's row into what the index stores.
 */
#ifndef HNSWF_ROW_H
#define HNSWF_ROW_H

#include "filter/key.h"
#include "store/slots.h"
#include "vector/input.h"

typedef struct HnswfRowEncoder
{
	HnswfStore *store;
	HnswfVectorColumn column;
	HnswfKeySchema *schema;
	uint64 keys[HNSWF_MAX_PLANES];

	/* All good until the next row. */
	HnswfRow row;
	const float *vector; /* if the row has a code */
	HnswfChain chain;	 /* if the row has no code */
} HnswfRowEncoder;

/* Raises an error if the index's columns do not fit its pages. */
extern HnswfKeySchema *hnswf_store_schema(HnswfStore *store);

extern HnswfRowEncoder *hnswf_row_encoder(HnswfStore *store);

/* Notes in the metapage how keys are made, if that is unrecorded or changed. */
extern void hnswf_record_key_kinds(HnswfStore *store,
								   const HnswfKeySchema *schema);

/*
 * Sets "row" and "chain", allocating in the current context.  The first vector
 * of an index fixes its dimensions, and becomes its first centre.
 *
 * Before it stores a row, the caller must have called hnswf_record_key_kinds().
 */
extern void hnswf_encode_row(HnswfRowEncoder *encoder, ItemPointer tid,
							 const Datum *values, const bool *isnull);

/* Also checks the vector's length, as far as that is known. */
extern const float *hnswf_read_vector(const HnswfStore *store,
									  const HnswfVectorColumn *column,
									  Datum value, int *dimensions);

/* Newly allocated. */
extern HnswfCode *hnswf_code_of(const HnswfStore *store, const float *vector);

/* For an index whose dimensions are not fixed; see hnswf_choose_shape(). */
extern HnswfCodeShape hnswf_shape_for(const HnswfStore *store, int dimensions,
									  const int *terms, int n);

/* Fixes the shape and the first centre. */
extern void hnswf_centre_index(HnswfStore *store, HnswfCodeShape shape,
							   const float *centre);

#endif
