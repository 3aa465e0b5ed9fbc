/*
 * clause.h
 *	  Compiling one operator on one column.
 */
#ifndef HNSWF_CLAUSE_H
#define HNSWF_CLAUSE_H

#include "filter/tree.h"

typedef struct HnswfClause
{
	const HnswfKeyColumn *column;
	HnswfOperator op;
	Oid operand;	  /* the comparands' declared type */
	bool be_exact;	  /* read more planes, if that makes the test exact */
	bool all;		  /* must it hold for all of them, or for any? */
	HnswfTerm path;	  /* the part of a jsonb value that is tested */
	Jsonb *variables; /* of a jsonpath, or NULL */
} HnswfClause;

/* No comparand is NULL, and the column can test the operator. */
extern HnswfFilter *hnswf_compile_comparison(const HnswfClause *clause,
											 const Datum *values, int count);
extern HnswfFilter *hnswf_compile_prefix(const HnswfClause *clause,
										 Datum value);
extern HnswfFilter *hnswf_compile_terms(const HnswfClause *clause, Datum value);
extern HnswfFilter *hnswf_compile_jsonpath(const HnswfClause *clause,
										   Datum value);

/*
 * Copies out the elements of an array that are not NULL and returns their
 * number; or -1, if there are over "max".
 */
extern int hnswf_array_values(Datum array, int max, Datum **values,
							  bool *has_null);

#endif
