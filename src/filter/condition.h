/*
 * condition.h
 *	  The type hnswf_condition, which takes a derived condition to the scan.
 *
 * The planner writes the index qual
 *
 *		column ~? hnswf_bind(condition, value, ...)
 *
 * The operator is only a oids: it is neither rechecked nor shown by EXPLAIN,
 * so nothing of the user's runs on a row that row security hides.  The executor
 * evaluates the values at each rescan, and the scan finds them in its key.
 *
 * A bound condition points to its values rather than copying them, and trusts
 * their types.  That is safe because SQL has no way to make a condition.
 */
#ifndef HNSWF_CONDITION_H
#define HNSWF_CONDITION_H

#include "nodes/primnodes.h"

#include "filter/column.h"

typedef enum HnswfStepKind
{
	HNSWF_STEP_AND,		/* of the "count" conditions that follow */
	HNSWF_STEP_OR,		/* likewise */
	HNSWF_STEP_BOOLEAN, /* a value that is the same for every row */
	HNSWF_STEP_TEST,	/* on a column; "count" steps into jsonb follow */

	HNSWF_STEP_KEY,		  /* -> text */
	HNSWF_STEP_INDEX,	  /* -> integer */
	HNSWF_STEP_SUBSCRIPT, /* [text], which is a key or an index */
	HNSWF_STEP_PATH		  /* #> text[] */
} HnswfStepKind;

typedef enum HnswfQuantifier
{
	HNSWF_ONE,
	HNSWF_ANY,
	HNSWF_ALL
} HnswfQuantifier;

/*
 * Values are taken in order: one for BOOLEAN; and for TEST one for each step
 * into jsonb, the comparand unless it tests for NULL, and any variables.
 */
typedef struct HnswfStep
{
	HnswfStepKind kind;
	int count;
	AttrNumber attno;
	bool has_variables;
	HnswfOperator op;
	HnswfQuantifier quantifier;
	Oid operand;
} HnswfStep;

typedef struct HnswfValue
{
	Datum datum;
	bool isnull;
	bool unknown; /* it could not be computed, so its test passes every row */
} HnswfValue;

typedef struct HnswfCondition
{
	int32 vl_len_;
	bool exact;	   /* it may be true of just the rows that its clause is */
	bool may_fail; /* a value may raise an error that the clause would not */
	bool is_join;  /* its last value stands for the keys of a joined table */
	int nsteps;
	HnswfStep steps[FLEXIBLE_ARRAY_MEMBER]; /* then the values */
} HnswfCondition;

static inline Size
hnswf_unbound_size(int nsteps)
{
	return MAXALIGN(offsetof(HnswfCondition, steps) +
					nsteps * sizeof(HnswfStep));
}

static inline const HnswfValue *
hnswf_condition_values(const HnswfCondition *condition)
{
	return (const HnswfValue *) ((const char *) condition +
								 hnswf_unbound_size(condition->nsteps));
}

/* A copy of the condition with "count" more values, for the caller to set. */
extern HnswfCondition *hnswf_extend_condition(const HnswfCondition *condition,
											  int count, HnswfValue **added);

/* Takes apart an expression that the planner made.  "values" may be NULL. */
extern const HnswfCondition *hnswf_unbind(Expr *bound, List **values);

#endif
