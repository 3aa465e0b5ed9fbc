/*
 * key.c
 *	  Fixed-width keys for the values of filter columns.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/options.h"
#include "filter/column.h"
#include "filter/signature.h"

/* Enough for about 25, 50 and 100 terms at 2% false positives. */
static const int default_signature_bytes[] = {[HNSWF_COLUMN_ARRAY] = 32,
											  [HNSWF_COLUMN_JSONB] = 64,
											  [HNSWF_COLUMN_TSVECTOR] = 128};

static int
further_planes(const HnswfKeyColumn *column, int signature_bytes)
{
	if (column->kind == HNSWF_COLUMN_SCALAR)
		return hnswf_scalar_is_spelled(&column->scalar) ? HNSWF_SPELLING_PLANES
														: 0;
	if (signature_bytes <= 0)
		signature_bytes = default_signature_bytes[column->kind];
	return Min((signature_bytes + 7) / 8, HNSWF_MAX_SIGNATURE_WORDS);
}

HnswfKeySchema *
hnswf_key_schema(Relation index, int signature_bytes)
{
	int ncolumns = IndexRelationGetNumberOfKeyAttributes(index) - 1;
	HnswfKeySchema *schema = palloc(offsetof(HnswfKeySchema, columns) +
									ncolumns * sizeof(HnswfKeyColumn));
	int planes = 0;

	schema->index = RelationGetRelid(index);
	schema->ncolumns = ncolumns;
	for (int i = 0; i < ncolumns; i++)
	{
		HnswfKeyColumn *column = &schema->columns[i];
		AttrNumber attno = HNSWF_FIRST_FILTER_ATTNO + i;

		*column = hnswf_key_column(
			TupleDescAttr(RelationGetDescr(index), attno - 1)->atttypid,
			index->rd_indcollation[attno - 1]);
		column->attno = attno;
		column->plane = planes;
		column->words = further_planes(column, signature_bytes);
		planes += 1 + column->words;
	}

	if (planes > HNSWF_MAX_PLANES)
		ereport(
			ERROR,
			(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			 errmsg("filter columns of index \"%s\" are too wide",
					RelationGetRelationName(index)),
			 errdetail("Their keys have %d parts, and the maximum is %d.",
					   planes, HNSWF_MAX_PLANES),
			 errhint(
				 "Lower signature_bytes, or index fewer array, jsonb and tsvector columns.")));
	return schema;
}

int
hnswf_key_planes(const HnswfKeySchema *schema, uint8 *widths)
{
	int planes = 0;

	for (int i = 0; i < schema->ncolumns; i++)
	{
		widths[planes++] = schema->columns[i].width;
		for (int word = 0; word < schema->columns[i].words; word++)
			widths[planes++] = sizeof(uint64);
	}
	return planes;
}

static bool
is_opaque(const HnswfKeyColumn *column)
{
	return column->kind == HNSWF_COLUMN_SCALAR &&
		   column->scalar.kind == HNSWF_SCALAR_OPAQUE;
}

int
hnswf_key_equality_plane(const HnswfKeySchema *schema, AttrNumber attno)
{
	const HnswfKeyColumn *column;

	if (attno < HNSWF_FIRST_FILTER_ATTNO)
		return -1;
	column = hnswf_schema_column(schema, attno);
	if (column->kind != HNSWF_COLUMN_SCALAR || is_opaque(column))
		return -1;
	return column->plane;
}

static void
report_opaque(const HnswfKeySchema *schema, const HnswfKeyColumn *column)
{
	char *name = get_attname(schema->index, column->attno, false);
	Oid type = column->scalar.type;

	ereport(
		NOTICE,
		(errmsg("index \"%s\" can test column \"%s\" only for NULL",
				get_rel_name(schema->index), name),
		 type_is_collatable(type)
			 ? errdetail(
				   "Values of type %s in this collation have no stable hash.",
				   format_type_be(type))
			 : errdetail("Values of type %s have no stable hash.",
						 format_type_be(type)),
		 type == JSONOID
			 ? errhint("Index the expression (%s::jsonb) instead.",
					   quote_identifier(name))
			 : errhint(
				   "Index an expression that your queries compare instead.")));
}

void
hnswf_key_report_opaque(const HnswfKeySchema *schema)
{
	for (int i = 0; i < schema->ncolumns; i++)
		if (is_opaque(&schema->columns[i]))
			report_opaque(schema, &schema->columns[i]);
}

void
hnswf_key_encode(const HnswfKeySchema *schema, const Datum *values,
				 const bool *isnull, uint64 *keys)
{
	for (int i = 0; i < schema->ncolumns; i++)
	{
		const HnswfKeyColumn *column = &schema->columns[i];

		hnswf_column_encode(column, values[column->attno - 1],
							isnull[column->attno - 1], keys + column->plane);
	}
}
