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
#include "filter/key.h"
#include "filter/signature.h"

/* What the metapage says of an index's keys. */
typedef struct StoredKeys
{
	Relation index;
	int signature_bytes;
	const HnswfKeyKind *kinds;
	const uint8 *widths;
	int nplanes;
} StoredKeys;

/* Enough for about 25, 50 and 100 terms at 2% false positives. */
static const int default_signature_bytes[] = {[HNSWF_COLUMN_ARRAY] = 32,
											  [HNSWF_COLUMN_JSONB] = 64,
											  [HNSWF_COLUMN_TSVECTOR] = 128};

static int
further_planes(const HnswfKeyColumn *column, int signature_bytes)
{
	if (column->kind == HNSWF_COLUMN_SCALAR)
		return hnswf_scalar_is_inlined(&column->scalar) ? HNSWF_INLINE_PLANES
														: 0;
	if (signature_bytes <= 0)
		signature_bytes = default_signature_bytes[column->kind];
	return Min((signature_bytes + 7) / 8, HNSWF_MAX_SIGNATURE_WORDS);
}

static HnswfKeySchema *
allocate_schema(Relation index)
{
	int ncolumns = IndexRelationGetNumberOfKeyAttributes(index) - 1;
	HnswfKeySchema *schema = palloc(offsetof(HnswfKeySchema, columns) +
									ncolumns * sizeof(HnswfKeyColumn));

	if (ncolumns > HNSWF_MAX_FILTER_COLUMNS)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("index \"%s\" cannot have more than %d filter columns",
					   RelationGetRelationName(index),
					   HNSWF_MAX_FILTER_COLUMNS));
	schema->index = RelationGetRelid(index);
	schema->ncolumns = ncolumns;
	return schema;
}

/* The filter column at a position, whose planes start at "plane". */
static HnswfKeyColumn
describe_column(Relation index, int signature_bytes, int position, int plane,
				HnswfKeyKind kind)
{
	AttrNumber attno = HNSWF_FIRST_FILTER_ATTNO + position;
	HnswfKeyColumn column = hnswf_key_column(
		TupleDescAttr(RelationGetDescr(index), attno - 1)->atttypid,
		index->rd_indcollation[attno - 1], kind);

	column.attno = attno;
	column.plane = plane;
	column.words = further_planes(&column, signature_bytes);
	return column;
}

HnswfKeySchema *
hnswf_key_schema(Relation index, int signature_bytes)
{
	HnswfKeySchema *schema = allocate_schema(index);
	int planes = 0;

	for (int i = 0; i < schema->ncolumns; i++)
	{
		schema->columns[i] = describe_column(index, signature_bytes, i, planes,
											 HNSWF_KEYS_UNRECORDED);
		planes += 1 + schema->columns[i].words;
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

static bool
column_fits(const HnswfKeyColumn *column, const StoredKeys *stored)
{
	const uint8 *widths = stored->widths + column->plane;

	if (column->plane + column->words >= stored->nplanes ||
		widths[0] != column->width)
		return false;
	for (int word = 1; word <= column->words; word++)
		if (widths[word] != sizeof(uint64))
			return false;
	return true;
}

/*
 * Describes the columns from "position" on, if they can have the planes from
 * "plane" on.  Where release 1.0 recorded no kind, a type may have gained or
 * lost a stable hash since, and only the widths can tell.
 */
static bool
fit_columns(HnswfKeySchema *schema, const StoredKeys *stored, int position,
			int plane)
{
	HnswfKeyColumn *column = &schema->columns[position];
	HnswfKeyKind kind;

	if (position == schema->ncolumns)
		return plane == stored->nplanes;

	kind = stored->kinds[position];
	for (;;)
	{
		*column = describe_column(stored->index, stored->signature_bytes,
								  position, plane, kind);
		if (column_fits(column, stored) &&
			fit_columns(schema, stored, position + 1,
						plane + 1 + column->words))
			return true;
		if (kind != HNSWF_KEYS_UNRECORDED ||
			column->key_kind == HNSWF_KEYS_BUILT_IN)
			return false;
		kind = column->key_kind == HNSWF_KEYS_NULL_ONLY ? HNSWF_KEYS_ABANDONED
														: HNSWF_KEYS_NULL_ONLY;
	}
}

HnswfKeySchema *
hnswf_stored_key_schema(Relation index, int signature_bytes,
						const HnswfKeyKind *kinds, const uint8 *widths,
						int nplanes)
{
	StoredKeys stored = {index, signature_bytes, kinds, widths, nplanes};
	HnswfKeySchema *schema = allocate_schema(index);

	return fit_columns(schema, &stored, 0, 0) ? schema : NULL;
}

void
hnswf_key_kinds(const HnswfKeySchema *schema, HnswfKeyKind *kinds)
{
	for (int i = 0; i < schema->ncolumns; i++)
		kinds[i] = schema->columns[i].key_kind;
}

bool
hnswf_key_plane_is_abandoned(const HnswfKeySchema *schema, int plane)
{
	const HnswfKeyColumn *column = schema->columns;

	while (column->plane + column->words < plane)
		column++;
	return column->key_kind == HNSWF_KEYS_ABANDONED;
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
