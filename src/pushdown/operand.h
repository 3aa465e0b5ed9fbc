/*
 * operand.h
 *	  Recognizing filter columns, and paths into jsonb ones, in a clause.
 */
#ifndef HNSWF_OPERAND_H
#define HNSWF_OPERAND_H

#include "nodes/pathnodes.h"

#include "filter/condition.h"

/* A filter column, or a part of a jsonb one. */
typedef struct HnswfOperand
{
	HnswfKeyColumn column;
	bool as_text;	  /* the last step is ->> or #>> */
	List *kinds;	  /* HnswfStepKind of each step into jsonb */
	List *subscripts; /* and its argument */
} HnswfOperand;

extern HnswfKeyColumn hnswf_planned_column(IndexOptInfo *index, int indexcol);
extern bool hnswf_match_operand(IndexOptInfo *index, Node *node,
								HnswfOperand *operand);

/* The function of a call or an operator; InvalidOid for any other node. */
extern Oid hnswf_called_function(Node *node, List **arguments);

extern Expr *hnswf_make_null_test(Expr *argument, NullTestType type);

#endif
