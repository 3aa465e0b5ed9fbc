/*
 * row.c
 *	  Turning a table's row into what the index stores.
 */
#include "postgres.h"

#include "am/row.h"
#include "store/dimensions.h"
#include "store/meta.h"
#include "store/page.h"

HnswfKeySchema *
hnswf_store_schema(HnswfStore *store)
{
	const HnswfMeta *meta = hnswf_meta(store);
	HnswfKeySchema *schema = hnswf_stored_key_schema(
		hnswf_store_index(store), meta->signature_bytes, meta->key_kinds,
		meta->plane_widths, meta->nplanes);

	if (schema == NULL)
		hnswf_corrupted(store, HNSWF_META_BLOCK,
						"describes keys that do not fit the index's columns");
	return schema;
}

HnswfRowEncoder *
hnswf_row_encoder(HnswfStore *store)
{
	HnswfRowEncoder *encoder = palloc0(sizeof(HnswfRowEncoder));

	encoder->store = store;
	encoder->column = hnswf_vector_column(hnswf_store_index(store));
	encoder->schema = hnswf_store_schema(store);
	encoder->row.keys = encoder->keys;
	return encoder;
}

void
hnswf_record_key_kinds(HnswfStore *store, const HnswfKeySchema *schema)
{
	HnswfKeyKind kinds[HNSWF_MAX_FILTER_COLUMNS] = {0};

	hnswf_key_kinds(schema, kinds);
	hnswf_save_key_kinds(store, kinds);
}

const float *
hnswf_read_vector(const HnswfStore *store, const HnswfVectorColumn *column,
				  Datum value, int *dimensions)
{
	const float *vector = hnswf_vector_read(column->format, value, dimensions);
	int expected = hnswf_fixed_dimensions(store);

	if (expected == 0)
		expected = column->dimensions;
	if (expected != 0)
		hnswf_check_dimensions(hnswf_store_index(store), expected, *dimensions);
	return vector;
}

/* A vacant index starts afresh, and so heeds ALTER INDEX. */
HnswfCodeShape
hnswf_shape_for(const HnswfStore *store, int dimensions, const int *terms,
				int n)
{
	const HnswfMeta *meta = hnswf_meta(store);
	int bits = meta->vacant ? hnswf_options(hnswf_store_index(store))->bits
							: meta->bits;

	return hnswf_choose_shape(meta->metric, dimensions, bits, terms, n);
}

void
hnswf_centre_index(HnswfStore *store, HnswfCodeShape shape, const float *centre)
{
	hnswf_set_dimensions(store, shape, centre);

	/* Another process may have been first, with another length. */
	hnswf_check_dimensions(hnswf_store_index(store),
						   hnswf_meta(store)->dimensions, shape.dimensions);
}

HnswfCode *
hnswf_code_of(const HnswfStore *store, const float *vector)
{
	HnswfCode *code = palloc(hnswf_code_bytes(store));

	hnswf_encode(hnswf_store_codec(store), vector, code);
	return code;
}

static const HnswfCode *
encode_vector(HnswfRowEncoder *encoder, Datum value)
{
	HnswfStore *store = encoder->store;
	HnswfMetric metric = encoder->column.metric;
	int dimensions;
	const float *vector =
		hnswf_read_vector(store, &encoder->column, value, &dimensions);
	bool has_code = hnswf_vector_has_code(metric, dimensions, vector);

	if (hnswf_fixed_dimensions(store) == 0)
	{
		int floats = hnswf_centre_floats(metric, dimensions);
		float *centre = palloc(sizeof(float) * floats);
		int terms = hnswf_vector_terms(metric, vector);

		hnswf_normalize(metric, floats, vector, centre);
		hnswf_centre_index(store, hnswf_shape_for(store, dimensions, &terms, 1),
						   centre);
	}
	encoder->vector = vector;
	return has_code ? hnswf_code_of(store, vector) : NULL;
}

void
hnswf_encode_row(HnswfRowEncoder *encoder, ItemPointer tid, const Datum *values,
				 const bool *isnull)
{
	encoder->row.tid = *tid;
	encoder->row.code = isnull[0] ? NULL : encode_vector(encoder, values[0]);
	encoder->chain = isnull[0] ? HNSWF_CHAIN_NULL : HNSWF_CHAIN_ZERO;
	hnswf_key_encode(encoder->schema, values, isnull, encoder->keys);
}
