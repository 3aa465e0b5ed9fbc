/*
 * derive.h
 *	  Translating a clause into a condition that its rows are sure to meet.
 */
#ifndef HNSWF_DERIVE_H
#define HNSWF_DERIVE_H

#include "nodes/pathnodes.h"

#include "filter/condition.h"

/* The parts of an hnswf_condition, in order. */
typedef struct HnswfDerived
{
	List *steps;  /* of HnswfStep */
	List *values; /* of Expr */
	bool exact;
	bool may_fail;
} HnswfDerived;

/* A filter column, or a part of a jsonb one. */
typedef struct HnswfOperand
{
	HnswfKeyColumn column;
	bool as_text;	  /* the last step is ->> or #>> */
	List *kinds;	  /* HnswfStepKind of each step into jsonb */
	List *subscripts; /* and its argument */
} HnswfOperand;

/* When the query itself would evaluate a part of a clause. */
typedef struct HnswfReach
{
	bool some_rows; /* only if a row gets past an earlier part */
	List *guards;	/* only if these, which no row affects, are true */
} HnswfReach;

/* derive.c: no steps if the keys can test no part of the clause. */
extern HnswfDerived hnswf_derive(PlannerInfo *root, IndexOptInfo *index,
								 Expr *clause);

/* derive_operand.c */
extern HnswfKeyColumn hnswf_planned_column(IndexOptInfo *index, int indexcol);
extern bool hnswf_match_operand(IndexOptInfo *index, Node *node,
								HnswfOperand *operand);

/*
 * derive_value.c: an expression for the scan to evaluate before any row, or
 * NULL if that could change the query's outcome.  Sets *may_fail if the scan
 * must then be ready to catch an error.
 */
extern Expr *hnswf_early_value(PlannerInfo *root, Expr *value, HnswfReach reach,
							   bool *may_fail);

/* derive_subquery.c: "x IN (SELECT ...)" as "x = ANY (array)", or NULL. */
extern Expr *hnswf_subquery_as_list(PlannerInfo *root, IndexOptInfo *index,
									Node *node);

#endif
