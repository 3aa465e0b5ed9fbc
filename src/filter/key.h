/*
 * key.h
 *	  Fixed-width keys for the values of filter columns.
 *
 * A column's key fills one or more "planes".  In a cell, a plane is a dense
 * array with one unsigned integer of 1, 2, 4 or 8 bytes for each slot.
 */
#ifndef HNSWF_KEY_H
#define HNSWF_KEY_H

#include "utils/relcache.h"

#include "filter/column.h"

typedef struct HnswfKeySchema
{
	Oid index;
	int ncolumns;
	HnswfKeyColumn columns[FLEXIBLE_ARRAY_MEMBER];
} HnswfKeySchema;

#define HNSWF_FIRST_FILTER_ATTNO 2

static inline const HnswfKeyColumn *
hnswf_schema_column(const HnswfKeySchema *schema, AttrNumber attno)
{
	return &schema->columns[attno - HNSWF_FIRST_FILTER_ATTNO];
}

/*
 * The keys for a new index, in one chunk of the current context.  With
 * signature_bytes 0, each signature gets a width that suits its type.
 */
extern HnswfKeySchema *hnswf_key_schema(Relation index, int signature_bytes);

/* The keys that an index has.  NULL if its columns cannot have those planes. */
extern HnswfKeySchema *hnswf_stored_key_schema(Relation index,
											   int signature_bytes,
											   const HnswfKeyKind *kinds,
											   const uint8 *widths,
											   int nplanes);

/* Writes each column's kind. */
extern void hnswf_key_kinds(const HnswfKeySchema *schema, HnswfKeyKind *kinds);

/* Do the plane's keys, other than NULL's, no longer follow from the values? */
extern bool hnswf_key_plane_is_abandoned(const HnswfKeySchema *schema,
										 int plane);

/* Writes each plane's width in bytes; at most HNSWF_MAX_PLANES. */
extern int hnswf_key_planes(const HnswfKeySchema *schema, uint8 *widths);

/*
 * The plane in which equal values of an index column, and NULLs, have equal
 * keys; -1 if it has none.
 */
extern int hnswf_key_equality_plane(const HnswfKeySchema *schema,
									AttrNumber attno);

/* Tells the user about columns that can only be tested for NULL. */
extern void hnswf_key_report_opaque(const HnswfKeySchema *schema);

/*
 * One key for each plane, from the arrays that aminsert gets (the vector comes
 * first).  May allocate in the current context.
 */
extern void hnswf_key_encode(const HnswfKeySchema *schema, const Datum *values,
							 const bool *isnull, uint64 *keys);

#endif
