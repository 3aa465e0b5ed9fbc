/*
 * score.c
 *	  Recognizing monotone functions of an index's distance.
 *
 * One analysis serves sort keys, which need only the direction, and thresholds,
 * whose steps the executor undoes to find the greatest distance that passes.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "executor/limit.h"
#include "planner/score.h"
#include "pushdown/value.h"
#include "vector/input.h"

#define MAX_SPELLINGS 12

/* The functions that do each step to their first argument. */
static const Oid functions[][MAX_SPELLINGS] = {
	[HNSWF_SCORE_ADD] = {F_FLOAT8PL, F_FLOAT4PL, F_FLOAT48PL, F_FLOAT84PL,
						 F_NUMERIC_ADD},
	[HNSWF_SCORE_SUBTRACT] = {F_FLOAT8MI, F_FLOAT4MI, F_FLOAT48MI, F_FLOAT84MI,
							  F_NUMERIC_SUB},
	[HNSWF_SCORE_MULTIPLY] = {F_FLOAT8MUL, F_FLOAT4MUL, F_FLOAT48MUL,
							  F_FLOAT84MUL, F_NUMERIC_MUL},
	[HNSWF_SCORE_DIVIDE] = {F_FLOAT8DIV, F_FLOAT4DIV, F_FLOAT48DIV,
							F_FLOAT84DIV, F_NUMERIC_DIV},
	[HNSWF_SCORE_NEGATE] = {F_FLOAT8UM, F_FLOAT4UM, F_NUMERIC_UMINUS},
	[HNSWF_SCORE_CONVERT] = {F_FLOAT4_FLOAT8, F_FLOAT8_FLOAT4, F_NUMERIC_FLOAT8,
							 F_NUMERIC_FLOAT4, F_FLOAT8_NUMERIC,
							 F_FLOAT4_NUMERIC},
	[HNSWF_SCORE_ROUND] = {F_ROUND_FLOAT8, F_FLOOR_FLOAT8, F_CEIL_FLOAT8,
						   F_TRUNC_FLOAT8, F_ROUND_NUMERIC_INT4,
						   F_TRUNC_NUMERIC_INT4, F_FLOOR_NUMERIC,
						   F_CEIL_NUMERIC}};

/* InvalidOid unless the node is a call of a function or an operator. */
static Oid
called_function(Node *node, List **arguments)
{
	if (IsA(node, FuncExpr))
	{
		*arguments = ((FuncExpr *) node)->args;
		return ((FuncExpr *) node)->funcid;
	}
	if (!IsA(node, OpExpr))
		return InvalidOid;
	set_opfuncid((OpExpr *) node);
	*arguments = ((OpExpr *) node)->args;
	return ((OpExpr *) node)->opfuncid;
}

static Oid
distance_operator(const IndexOptInfo *index)
{
	return get_opfamily_member(index->opfamily[0], index->opcintype[0],
							   index->opcintype[0], HNSWF_DISTANCE_STRATEGY);
}

Expr *
hnswf_make_distance(IndexOptInfo *index, Node *vector)
{
	Expr *column = linitial_node(TargetEntry, index->indextlist)->expr;
	Expr *distance = make_opclause(distance_operator(index), FLOAT8OID, false,
								   copyObject(column), (Expr *) vector,
								   InvalidOid, InvalidOid);

	set_opfuncid((OpExpr *) distance);
	return distance;
}

static bool
is_by_inner_product(const IndexOptInfo *index)
{
	Relation relation = index_open(index->indexoid, NoLock);
	HnswfMetric metric = hnswf_vector_column(relation).metric;

	index_close(relation, NoLock);
	return !hnswf_metric_is_distance(metric);
}

/* pgvector's inner_product() is the negative of its operator. */
static bool
is_negative_of(const IndexOptInfo *index, Oid function, Oid distance)
{
	Oid extension;

	if (strcmp(get_func_name(function), "inner_product") != 0 ||
		!is_by_inner_product(index))
		return false;
	extension = getExtensionOfObject(ProcedureRelationId, distance);
	return OidIsValid(extension) &&
		   extension == getExtensionOfObject(ProcedureRelationId, function);
}

static Node *
make_integer(int value)
{
	return (Node *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
							  Int32GetDatum(value), false, true);
}

static void
add_step(HnswfScore *score, HnswfScoreStep step, Node *operand)
{
	score->steps = lcons(list_make2(make_integer(step), operand), score->steps);
	score->falls ^= step == HNSWF_SCORE_NEGATE ||
					step == HNSWF_SCORE_SUBTRACT_FROM ||
					step == HNSWF_SCORE_DIVIDE_INTO;
}

static bool
match_distance(IndexOptInfo *index, Node *node, Oid function, List *arguments,
			   HnswfScore *score)
{
	Oid distance;

	if (list_length(arguments) != 2)
		return false;
	if (match_index_to_operand(linitial(arguments), 0, index))
		*score = (HnswfScore){lsecond(arguments)};
	else if (match_index_to_operand(lsecond(arguments), 0, index))
		*score = (HnswfScore){linitial(arguments)};
	else
		return false;

	distance = get_opcode(distance_operator(index));
	if (function == distance)
		score->distance = (Expr *) node;
	else if (is_negative_of(index, function, distance))
		add_step(score, HNSWF_SCORE_NEGATE, NULL);
	else
		return false;
	return true;
}

/* NaN unless the node is a constant number. */
static double
constant_value(const Node *node)
{
	const Const *constant = (const Const *) node;

	if (!IsA(node, Const) || constant->constisnull)
		return NAN;
	return hnswf_number_as_double(constant->constvalue, constant->consttype);
}

/* Is it a distance that cannot be negative, plus positive constants? */
static bool
is_positive(const IndexOptInfo *index, const HnswfScore *score)
{
	bool positive = false;
	ListCell *cell;

	foreach(cell, score->steps)
	{
		HnswfScoreStep step = hnswf_score_step(linitial(lfirst(cell)));

		if (step == HNSWF_SCORE_ADD &&
			constant_value(lsecond(lfirst(cell))) > 0)
			positive = true;
		else if (step != HNSWF_SCORE_CONVERT)
			return false;
	}
	return positive && !is_by_inner_product(index);
}

/* Adds a step that takes a further argument, if that keeps it monotone. */
static bool
add_binary_step(const IndexOptInfo *index, HnswfScore *score,
				HnswfScoreStep step, Node *operand)
{
	double value;

	if (!hnswf_is_scan_constant(operand))
		return false;
	value = constant_value(operand);
	if (IsA(operand, Const) && !isfinite(value))
		return false;

	if (step == HNSWF_SCORE_DIVIDE_INTO &&
		!(value > 0 && is_positive(index, score)))
		return false;
	if (step == HNSWF_SCORE_MULTIPLY || step == HNSWF_SCORE_DIVIDE)
	{
		if (value == 0)
			return false;
		score->falls ^= value < 0;
		score->is_guess |= isnan(value);
	}
	add_step(score, step, operand);
	return true;
}

static bool
find_step(Oid function, HnswfScoreStep *step)
{
	for (int i = 0; i < lengthof(functions); i++)
		for (int j = 0; j < MAX_SPELLINGS; j++)
			if (functions[i][j] == function)
			{
				*step = i;
				return true;
			}
	return false;
}

/* A cast to numeric(precision, scale) rounds to the scale, of 11 bits. */
static bool
match_numeric_cast(IndexOptInfo *index, List *arguments, HnswfScore *score)
{
	double typmod = constant_value(lsecond(arguments));

	if (!(typmod >= VARHDRSZ) ||
		!hnswf_match_score(index, linitial(arguments), score))
		return false;
	add_step(score, HNSWF_SCORE_ROUND,
			 make_integer(((((int) typmod - VARHDRSZ) & 0x7ff) ^ 1024) - 1024));
	return true;
}

static bool
match_step(IndexOptInfo *index, HnswfScoreStep step, List *arguments,
		   HnswfScore *score)
{
	if (hnswf_match_score(index, linitial(arguments), score))
	{
		if (list_length(arguments) > 1)
			return add_binary_step(index, score, step, lsecond(arguments));
		add_step(score, step, NULL);
		return true;
	}

	if (list_length(arguments) == 1 || step == HNSWF_SCORE_ROUND ||
		!hnswf_match_score(index, lsecond(arguments), score))
		return false;
	if (step == HNSWF_SCORE_SUBTRACT)
		step = HNSWF_SCORE_SUBTRACT_FROM;
	else if (step == HNSWF_SCORE_DIVIDE)
		step = HNSWF_SCORE_DIVIDE_INTO;
	return add_binary_step(index, score, step, linitial(arguments));
}

bool
hnswf_match_score(IndexOptInfo *index, Node *expr, HnswfScore *score)
{
	List *arguments = NIL;
	Oid function = called_function(expr, &arguments);
	HnswfScoreStep step;

	check_stack_depth();
	if (!OidIsValid(function))
		return false;
	if (function == F_NUMERIC_NUMERIC_INT4)
		return match_numeric_cast(index, arguments, score);
	if (find_step(function, &step))
		return match_step(index, step, arguments, score);
	return match_distance(index, expr, function, arguments, score);
}
