/*
 * derive.c
 *	  Translating a clause into a condition that its rows are sure to meet.
 *
 * We only ask when a clause can be true, so false and NULL are alike.  The
 * planner has already pushed NOT down to the operators, and replaced those that
 * have a negator; that keeps SQL's NULL logic.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "filter/tree.h"
#include "pushdown/derive.h"
#include "pushdown/elements.h"
#include "pushdown/jsonrange.h"
#include "pushdown/operand.h"
#include "pushdown/subquery.h"
#include "pushdown/value.h"

#define MAX_STEPS (2 * HNSWF_MAX_ALTERNATIVES)

typedef struct Deriver
{
	PlannerInfo *root;
	IndexOptInfo *index;
	HnswfDerived out;
	HnswfReach reach;
	int depth;
} Deriver;

/* Functions that do the work of an operator, on their first two arguments. */
static const struct
{
	Oid function;
	HnswfOperator op;
} jsonb_functions[] = {
	{F_JSONB_CONTAINS, HNSWF_OP_CONTAINS},
	{F_JSONB_EXISTS, HNSWF_OP_EXISTS},
	{F_JSONB_EXISTS_ANY, HNSWF_OP_EXISTS_ANY},
	{F_JSONB_EXISTS_ALL, HNSWF_OP_EXISTS_ALL},
	{F_JSONB_PATH_EXISTS, HNSWF_OP_PATH_EXISTS},
	{F_JSONB_PATH_MATCH, HNSWF_OP_MATCHES},
};

static bool derive_clause(Deriver *deriver, Expr *clause);

static HnswfStep *
add_step(Deriver *deriver, HnswfStepKind kind)
{
	HnswfStep *step = palloc0(sizeof(HnswfStep));

	step->kind = kind;
	deriver->out.steps = lappend(deriver->out.steps, step);
	return step;
}

static bool
add_value(Deriver *deriver, Expr *value)
{
	value = hnswf_early_value(deriver->root, value, deriver->reach,
							  &deriver->out.may_fail);
	deriver->out.values = lappend(deriver->out.values, value);
	return value != NULL;
}

/* The caller adds the comparand.  NULL if the keys cannot help. */
static HnswfStep *
add_test(Deriver *deriver, const HnswfOperand *operand, HnswfOperator op,
		 Oid type)
{
	HnswfStep *test;
	ListCell *kind;
	ListCell *subscript;

	if (!hnswf_column_can_test(&operand->column, op, type))
		return NULL;

	/* The rest of the document may have any terms. */
	if (op == HNSWF_OP_CONTAINED && operand->kinds != NIL)
		return NULL;

	deriver->out.exact &=
		operand->kinds == NIL && hnswf_column_may_decide(&operand->column, op);
	test = add_step(deriver, HNSWF_STEP_TEST);
	test->attno = operand->column.attno;
	test->op = op;
	test->operand = type;
	test->count = list_length(operand->kinds);
	forboth(kind, operand->kinds, subscript, operand->subscripts)
	{
		add_step(deriver, lfirst_int(kind));
		if (!add_value(deriver, lfirst(subscript)))
			return NULL;
	}
	return test;
}

/* What an operator does to the operand on its left, and with what type. */
static HnswfOperator
classify_operator(Deriver *deriver, const HnswfKeyColumn *column, Oid opno,
				  Oid collation, Oid *type)
{
	Oid family = deriver->index->opfamily[column->attno - 1];
	Oid left_type;

	if (!OidIsValid(opno) ||
		(OidIsValid(collation) && !get_collation_isdeterministic(collation)))
		return HNSWF_OP_NONE;
	op_input_types(opno, &left_type, type);

	if (get_opcode(opno) == F_TEXTLIKE)
		return HNSWF_OP_LIKE;
	if (opno == TextPrefixOperator)
		return HNSWF_OP_STARTS_WITH;

	/* This serves types that came after the operator family. */
	if (column->scalar.kind == HNSWF_SCALAR_HASHED &&
		opno ==
			lookup_type_cache(column->scalar.type, TYPECACHE_EQ_OPR)->eq_opr)
		return HNSWF_OP_EQUAL;
	return get_op_opfamily_strategy(opno, family);
}

static bool
compare_operand(Deriver *deriver, const HnswfOperand *operand, Oid opno,
				Oid collation, HnswfQuantifier quantifier, Expr *right)
{
	Oid type = InvalidOid;
	HnswfOperator op =
		classify_operator(deriver, &operand->column, opno, collation, &type);
	HnswfStep *test;

	if (operand->as_text)
		op = op == HNSWF_OP_EQUAL && type == TEXTOID ? HNSWF_OP_TEXT_EQUAL
													 : HNSWF_OP_NONE;
	test = add_test(deriver, operand, op, type);
	if (test == NULL)
		return false;
	test->quantifier = quantifier;
	return add_value(deriver, right);
}

static bool
derive_comparison(Deriver *deriver, Node *left, Oid opno, Oid collation,
				  HnswfQuantifier quantifier, Expr *right)
{
	HnswfOperand operand;

	return hnswf_match_operand(deriver->index, left, &operand) &&
		   compare_operand(deriver, &operand, opno, collation, quantifier,
						   right);
}

static bool
derive_operator(Deriver *deriver, OpExpr *clause)
{
	List *args = clause->args;

	if (list_length(args) != 2)
		return false;
	if (contain_var_clause(linitial(args)))
		return derive_comparison(deriver, linitial(args), clause->opno,
								 clause->inputcollid, HNSWF_ONE, lsecond(args));
	return derive_comparison(deriver, lsecond(args),
							 get_commutator(clause->opno), clause->inputcollid,
							 HNSWF_ONE, linitial(args));
}

static bool
derive_list(Deriver *deriver, ScalarArrayOpExpr *clause)
{
	List *args = clause->args;
	HnswfOperand operand;
	Oid type;

	if (contain_var_clause(linitial(args)))
		return derive_comparison(
			deriver, linitial(args), clause->opno, clause->inputcollid,
			clause->useOr ? HNSWF_ANY : HNSWF_ALL, lsecond(args));

	return clause->useOr &&
		   hnswf_match_operand(deriver->index, lsecond(args), &operand) &&
		   classify_operator(deriver, &operand.column,
							 get_commutator(clause->opno), clause->inputcollid,
							 &type) == HNSWF_OP_EQUAL &&
		   add_test(deriver, &operand, HNSWF_OP_HAS_ELEMENT, type) &&
		   add_value(deriver, linitial(args));
}

static bool
derive_function(Deriver *deriver, FuncExpr *call)
{
	HnswfOperator op = HNSWF_OP_NONE;
	HnswfOperand operand;
	HnswfStep *test;

	if (call->funcid == F_STARTS_WITH)
		return derive_comparison(deriver, linitial(call->args),
								 TextPrefixOperator, call->inputcollid,
								 HNSWF_ONE, lsecond(call->args));

	for (int i = 0; i < lengthof(jsonb_functions); i++)
		if (jsonb_functions[i].function == call->funcid)
			op = jsonb_functions[i].op;
	if (op == HNSWF_OP_NONE ||
		!hnswf_match_operand(deriver->index, linitial(call->args), &operand) ||
		(test = add_test(deriver, &operand, op, InvalidOid)) == NULL)
		return false;

	test->has_variables = list_length(call->args) > 2;
	return add_value(deriver, lsecond(call->args)) &&
		   (!test->has_variables || add_value(deriver, lthird(call->args)));
}

/* The ranges of a jsonpath are tested beside its terms, on other columns. */
static bool
derive_call(Deriver *deriver, Expr *call)
{
	Expr *ranges = hnswf_jsonpath_ranges(deriver->index, call);
	HnswfStep *both = ranges ? add_step(deriver, HNSWF_STEP_AND) : NULL;
	bool derived = IsA(call, OpExpr)
					   ? derive_operator(deriver, (OpExpr *) call)
					   : derive_function(deriver, (FuncExpr *) call);

	if (derived && both != NULL)
		both->count = derive_clause(deriver, ranges) ? 2 : 1;
	return derived;
}

static bool
derive_null_test(Deriver *deriver, NullTest *clause)
{
	HnswfOperand operand;

	if (clause->argisrow ||
		!hnswf_match_operand(deriver->index, (Node *) clause->arg, &operand))
		return false;
	if (clause->nulltesttype == IS_NOT_NULL)
		return add_test(deriver, &operand, HNSWF_OP_IS_NOT_NULL, InvalidOid);

	/* A signature cannot show that a path is missing. */
	return operand.kinds == NIL &&
		   add_test(deriver, &operand, HNSWF_OP_IS_NULL, InvalidOid);
}

static bool
derive_flag(Deriver *deriver, Expr *column, bool value)
{
	HnswfOperand operand;

	return hnswf_match_operand(deriver->index, (Node *) column, &operand) &&
		   add_test(deriver, &operand, HNSWF_OP_EQUAL, BOOLOID) &&
		   add_value(deriver, (Expr *) makeBoolConst(value, false));
}

static Expr *
make_boolean_test(Expr *argument, BoolTestType type)
{
	BooleanTest *test = makeNode(BooleanTest);

	test->arg = argument;
	test->booltesttype = type;
	test->location = -1;
	return (Expr *) test;
}

/* A clause that is true for the same rows. */
static Expr *
expand_boolean_test(BooleanTest *test)
{
	Expr *opposite = (Expr *) negate_clause((Node *) test->arg);
	Expr *unknown = hnswf_make_null_test(test->arg, IS_NULL);

	switch (test->booltesttype)
	{
		case IS_TRUE:
			return test->arg;
		case IS_FALSE:
			return opposite;
		case IS_NOT_TRUE:
			return make_orclause(list_make2(opposite, unknown));
		case IS_NOT_FALSE:
			return make_orclause(list_make2(test->arg, unknown));
		case IS_UNKNOWN:
			return unknown;
		default:
			return hnswf_make_null_test(test->arg, IS_NOT_NULL);
	}
}

/* A clause that is true for at least the same rows. */
static Expr *
expand_distinct(DistinctExpr *test, bool distinct)
{
	Expr *left = linitial(test->args);
	Expr *right = lsecond(test->args);
	Expr *same = make_opclause(test->opno, BOOLOID, false, left, right,
							   InvalidOid, test->inputcollid);
	bool column_first = contain_var_clause((Node *) left);

	/*
	 * The query evaluates the value for every row.  So put the test of the
	 * value first, where it counts as always reached.
	 */
	List *nulls =
		list_make2(hnswf_make_null_test(column_first ? right : left, IS_NULL),
				   hnswf_make_null_test(column_first ? left : right, IS_NULL));

	if (distinct)
		return make_orclause(
			list_insert_nth(nulls, 1, negate_clause((Node *) same)));
	return make_orclause(list_make2(same, make_andclause(nulls)));
}

/* A clause that is true for the same rows, and reaches the same parts. */
static Expr *
expand_first_when(CaseExpr *clause)
{
	CaseWhen *first = linitial_node(CaseWhen, clause->args);
	CaseExpr *rest = palloc(sizeof(CaseExpr));
	List *taken;
	List *passed;

	*rest = *clause;
	rest->args = list_copy_tail(clause->args, 1);
	taken = list_make2(make_boolean_test(first->expr, IS_TRUE), first->result);
	passed = list_make2(make_boolean_test(first->expr, IS_NOT_TRUE),
						rest->args != NIL ? (Expr *) rest : clause->defresult);
	return make_orclause(
		list_make2(make_andclause(taken), make_andclause(passed)));
}

/* Notes that later arms are reached only if this one leaves the result open. */
static void
pass_arm(Deriver *deriver, Expr *arm, BoolExprType type)
{
	HnswfReach *reach = &deriver->reach;
	Expr *value =
		hnswf_early_value(deriver->root, arm, *reach, &deriver->out.may_fail);
	BoolTestType open = type == OR_EXPR ? IS_NOT_TRUE : IS_NOT_FALSE;

	if (value == NULL || list_length(reach->guards) == HNSWF_MAX_DEPTH)
	{
		reach->some_rows = true;
		return;
	}
	reach->guards =
		lappend(list_copy(reach->guards), make_boolean_test(arm, open));
}

/* An AND can do without some of its arms, but an OR needs them all. */
static bool
derive_arms(Deriver *deriver, BoolExpr *clause)
{
	bool any = clause->boolop == OR_EXPR;
	HnswfStep *step = add_step(deriver, any ? HNSWF_STEP_OR : HNSWF_STEP_AND);
	ListCell *cell;

	foreach(cell, clause->args)
	{
		if (derive_clause(deriver, lfirst(cell)))
			step->count++;
		else if (any)
			return false;
		else
			deriver->out.exact = false;
		pass_arm(deriver, lfirst(cell), clause->boolop);
	}
	return step->count > 0;
}

static bool
derive_not(Deriver *deriver, Expr *argument)
{
	if (IsA(argument, DistinctExpr))
		return derive_clause(deriver,
							 expand_distinct((DistinctExpr *) argument, false));
	return derive_flag(deriver, argument, false);
}

/* A signature leaves arrays out, so an element has the path of its array. */
static bool
derive_element_test(Deriver *deriver, const HnswfElementTest *test)
{
	HnswfOperand operand;

	if (!hnswf_match_operand(deriver->index, test->array, &operand))
		return false;
	operand.as_text = true;

	/* The query needs no value for an empty array. */
	deriver->reach.some_rows = true;
	return compare_operand(deriver, &operand, test->opno, test->collation,
						   test->quantifier, test->value);
}

static bool
derive_subquery(Deriver *deriver, Node *subplan)
{
	HnswfElementTest test;
	Expr *list;

	if (IsA(subplan, SubPlan) &&
		hnswf_match_element_test(deriver->root, (SubPlan *) subplan, &test))
		return derive_element_test(deriver, &test);
	list = hnswf_subquery_as_list(deriver->root, deriver->index, subplan);
	return list != NULL && derive_clause(deriver, list);
}

static bool
derive_node(Deriver *deriver, Expr *clause)
{
	if (!contain_var_clause((Node *) clause))
		return add_step(deriver, HNSWF_STEP_BOOLEAN) &&
			   add_value(deriver, clause);
	if (derive_flag(deriver, clause, true))
		return true;

	switch (nodeTag(clause))
	{
		case T_BoolExpr:
			if (is_notclause(clause))
				return derive_not(deriver, get_notclausearg(clause));
			return derive_arms(deriver, (BoolExpr *) clause);
		case T_OpExpr:
		case T_FuncExpr:
			return derive_call(deriver, clause);
		case T_ScalarArrayOpExpr:
			return derive_list(deriver, (ScalarArrayOpExpr *) clause);
		case T_NullTest:
			return derive_null_test(deriver, (NullTest *) clause);
		case T_BooleanTest:
			return derive_clause(deriver,
								 expand_boolean_test((BooleanTest *) clause));
		case T_DistinctExpr:
			deriver->out.exact = false;
			return derive_clause(
				deriver, expand_distinct((DistinctExpr *) clause, true));
		case T_CaseExpr:
			return ((CaseExpr *) clause)->arg == NULL &&
				   derive_clause(deriver,
								 expand_first_when((CaseExpr *) clause));
		case T_SubPlan:
		case T_AlternativeSubPlan:
			return derive_subquery(deriver, (Node *) clause);
		default:
			return false;
	}
}

/* Adds one condition and returns true, or adds nothing. */
static bool
derive_clause(Deriver *deriver, Expr *clause)
{
	HnswfDerived *out = &deriver->out;
	int nsteps = list_length(out->steps);
	int nvalues = list_length(out->values);
	HnswfReach reach = deriver->reach;
	bool derived;

	if (deriver->depth == HNSWF_MAX_DEPTH || nsteps >= MAX_STEPS)
		return false;
	deriver->depth++;
	derived = derive_node(deriver, clause);
	deriver->depth--;
	deriver->reach = reach;
	if (!derived)
	{
		out->steps = list_truncate(out->steps, nsteps);
		out->values = list_truncate(out->values, nvalues);
	}
	return derived;
}

HnswfDerived
hnswf_derive(PlannerInfo *root, IndexOptInfo *index, Expr *clause)
{
	Deriver deriver = {root, index, {.exact = true}};

	derive_clause(&deriver, clause);
	return deriver.out;
}
