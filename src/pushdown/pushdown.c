/*
 * pushdown.c
 *	  Index conditions for the clauses that core leaves to a Filter.
 *
 * Core matches only "column operator value", and under row security only
 * leakproof operators.  What we add holds no operator of the user's, just the
 * values (see filter/condition.h), so it runs no code on a hidden row.  But the
 * work of a search would tell which hidden rows pass; see filter/filter.h.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/restrictinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "filter/filter.h"
#include "pushdown/derive.h"
#include "pushdown/jsonrange.h"
#include "pushdown/operand.h"
#include "pushdown/pushdown.h"

/* The extension's objects, which share the operator family's schema. */
typedef struct ConditionOids
{
	Oid type;
	Oid bind;
	Oid opno;
} ConditionOids;

static ConditionOids
find_condition_oids(Oid family)
{
	HeapTuple tuple = SearchSysCache1(OPFAMILYOID, ObjectIdGetDatum(family));
	Oid arguments[] = {InvalidOid, ANYOID};
	Datum schema;
	ConditionOids oids;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for operator family %u", family);
	schema =
		ObjectIdGetDatum(((Form_pg_opfamily) GETSTRUCT(tuple))->opfnamespace);
	ReleaseSysCache(tuple);

	arguments[0] = oids.type =
		GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid,
						CStringGetDatum("hnswf_condition"), schema);
	oids.bind = GetSysCacheOid3(
		PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("hnswf_bind"),
		PointerGetDatum(buildoidvector(arguments, lengthof(arguments))),
		schema);
	oids.opno = get_opfamily_member(family, ANYELEMENTOID, oids.type,
									HNSWF_OP_CONDITION);
	if (!OidIsValid(oids.bind) || !OidIsValid(oids.opno))
		elog(ERROR, "operator family %u cannot carry derived conditions",
			 family);
	return oids;
}

static Expr *
make_condition(const ConditionOids *oids, HnswfDerived derived, bool is_join)
{
	Size size = hnswf_unbound_size(list_length(derived.steps));
	HnswfCondition *condition = palloc0(size);
	List *values = derived.values;
	Expr *result;
	ListCell *cell;

	SET_VARSIZE(condition, size);
	condition->exact = derived.exact;
	condition->may_fail = derived.may_fail;
	condition->is_join = is_join;
	foreach(cell, derived.steps)
		memcpy(&condition->steps[condition->nsteps++], lfirst(cell),
			   sizeof(HnswfStep));
	result = (Expr *) makeConst(oids->type, -1, InvalidOid, -1,
								PointerGetDatum(condition), false, false);

	while (values != NIL)
	{
		List *rest = list_copy_tail(values, FUNC_MAX_ARGS - 1);

		values = list_truncate(values, FUNC_MAX_ARGS - 1);
		result =
			(Expr *) makeFuncExpr(oids->bind, oids->type, lcons(result, values),
								  InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
		values = rest;
	}
	return result;
}

/* The operator needs some column on its left.  -1 if none is tested. */
static int
first_tested_column(List *steps)
{
	ListCell *cell;

	foreach(cell, steps)
	{
		const HnswfStep *step = lfirst(cell);

		if (step->kind == HNSWF_STEP_TEST)
			return step->attno - 1;
	}
	return -1;
}

static IndexClause *
derive_index_clause(PlannerInfo *root, IndexOptInfo *index, RestrictInfo *rinfo,
					bool is_join)
{
	HnswfDerived derived = hnswf_derive(root, index, rinfo->clause);
	int indexcol = first_tested_column(derived.steps);
	IndexClause *clause;
	ConditionOids oids;
	Expr *qual;

	/* The keys must decide all of a policy, even a part with no column. */
	if (indexcol < 0 && derived.steps != NIL && derived.exact &&
		hnswf_is_policy(root, rinfo))
		indexcol = 1;
	if (indexcol < 0)
		return NULL;
	oids = find_condition_oids(index->opfamily[indexcol]);
	qual = make_opclause(
		oids.opno, BOOLOID, false,
		copyObject(
			list_nth_node(TargetEntry, index->indextlist, indexcol)->expr),
		make_condition(&oids, derived, is_join), InvalidOid, InvalidOid);

	clause = makeNode(IndexClause);
	clause->rinfo = rinfo;
	clause->indexquals = list_make1(make_simple_restrictinfo(root, qual));
	clause->lossy = true;
	clause->indexcol = indexcol;
	return clause;
}

static IndexClause *
find_clause(IndexPath *path, RestrictInfo *rinfo)
{
	ListCell *cell;

	foreach(cell, path->indexclauses)
		if (lfirst_node(IndexClause, cell)->rinfo == rinfo)
			return lfirst(cell);
	return NULL;
}

static Expr *
first_qual(const IndexClause *clause)
{
	return linitial_node(RestrictInfo, clause->indexquals)->clause;
}

/* What the clause's operator does, and the type of its comparand. */
static HnswfOperator
operator_of(IndexOptInfo *index, const IndexClause *clause, Oid *right_type)
{
	Expr *qual = first_qual(clause);
	int strategy;
	Oid left_type;

	if (IsA(qual, NullTest))
		return ((NullTest *) qual)->nulltesttype == IS_NULL
				   ? HNSWF_OP_IS_NULL
				   : HNSWF_OP_IS_NOT_NULL;
	get_op_opfamily_properties(IsA(qual, OpExpr)
								   ? ((OpExpr *) qual)->opno
								   : castNode(ScalarArrayOpExpr, qual)->opno,
							   index->opfamily[clause->indexcol], false,
							   &strategy, &left_type, right_type);
	return strategy;
}

/* The condition that we derived for a clause; NULL if core matched it. */
static const HnswfCondition *
derived_condition(IndexOptInfo *index, const IndexClause *clause)
{
	Oid type;

	if (!clause->lossy ||
		operator_of(index, clause, &type) != HNSWF_OP_CONDITION)
		return NULL;
	return hnswf_unbind((Expr *) get_rightop(first_qual(clause)), NULL);
}

/* Core matches by operator alone, whatever the column's keys can do. */
static bool
keys_can_test(IndexOptInfo *index, const IndexClause *clause, bool exactly)
{
	const HnswfCondition *condition = derived_condition(index, clause);
	Oid type = InvalidOid;
	HnswfKeyColumn column;
	HnswfOperator op;

	if (condition != NULL)
		return !exactly || condition->exact;
	op = operator_of(index, clause, &type);
	column = hnswf_planned_column(index, clause->indexcol);
	return hnswf_column_can_test(&column, op, type) &&
		   (!exactly ||
			(!clause->lossy && hnswf_column_may_decide(&column, op)));
}

/* The list stays in order of column, and other paths may share the old one. */
static void
insert_clause(IndexPath *path, IndexClause *clause)
{
	List *clauses = list_copy(path->indexclauses);
	int position = list_length(clauses);

	while (position > 0 &&
		   list_nth_node(IndexClause, clauses, position - 1)->indexcol >
			   clause->indexcol)
		position--;
	path->indexclauses = list_insert_nth(clauses, position, clause);
}

/* Is it the user's, not leakproof, and on a table with a policy? */
static bool
is_restricted(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *rinfo)
{
	return !hnswf_is_policy(root, rinfo) &&
		   !restriction_is_securely_promotable(rinfo, rel);
}

/* Derives conditions from the restricted clauses, or from all the others. */
static void
derive_conditions(PlannerInfo *root, IndexPath *path, bool restricted)
{
	IndexOptInfo *index = path->indexinfo;
	ListCell *cell;

	foreach(cell, index->indrestrictinfo)
	{
		RestrictInfo *rinfo = lfirst_node(RestrictInfo, cell);
		IndexClause *matched = find_clause(path, rinfo);
		IndexClause *clause;

		if (rinfo->pseudoconstant ||
			is_restricted(root, index->rel, rinfo) != restricted)
			continue;

		/* Core's match of a jsonpath tests only the document's own column. */
		if (matched != NULL &&
			hnswf_jsonpath_ranges(index, rinfo->clause) == NULL)
			continue;
		clause = derive_index_clause(root, index, rinfo, false);
		if (clause == NULL)
			continue;
		path->indexclauses =
			list_delete_ptr(list_copy(path->indexclauses), matched);
		insert_clause(path, clause);
	}
}

/* It depends on the values too, so the scan checks again. */
static bool
keys_may_decide_policy(PlannerInfo *root, IndexPath *path)
{
	ListCell *cell;

	foreach(cell, path->indexinfo->indrestrictinfo)
	{
		RestrictInfo *rinfo = lfirst_node(RestrictInfo, cell);
		IndexClause *clause;

		if (rinfo->pseudoconstant || !hnswf_is_policy(root, rinfo))
			continue;
		clause = find_clause(path, rinfo);
		if (clause == NULL || !keys_can_test(path->indexinfo, clause, true))
			return false;
	}
	return true;
}

void
hnswf_derive_conditions(PlannerInfo *root, IndexPath *path)
{
	if (path->indexinfo->nkeycolumns == 1)
		return;
	derive_conditions(root, path, false);
	if (root->qual_security_level > 0 && keys_may_decide_policy(root, path))
		derive_conditions(root, path, true);
}

IndexClause *
hnswf_derive_join_test(PlannerInfo *root, IndexPath *path, Expr *test,
					   double selectivity)
{
	RestrictInfo *rinfo = make_simple_restrictinfo(root, test);
	IndexClause *clause;

	/* It is the user's, like the clause of the join. */
	rinfo->security_level = root->qual_security_level;
	rinfo->leakproof = true;
	rinfo->norm_selec = selectivity;
	clause = derive_index_clause(root, path->indexinfo, rinfo, true);
	if (clause != NULL)
		insert_clause(path, clause);
	return clause;
}

List *
hnswf_index_conditions(IndexPath *path)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, path->indexclauses)
	{
		IndexClause *clause = lfirst_node(IndexClause, cell);

		if (keys_can_test(path->indexinfo, clause, false))
			conditions = list_append_unique_ptr(conditions, clause->rinfo);
	}
	return conditions;
}

List *
hnswf_scan_key_flags(PlannerInfo *root, IndexPath *path)
{
	IndexOptInfo *index = path->indexinfo;
	List *result = NIL;
	ListCell *cell;

	foreach(cell, path->indexclauses)
	{
		IndexClause *clause = lfirst_node(IndexClause, cell);
		const HnswfCondition *condition = derived_condition(index, clause);
		int flags = 0;

		if (hnswf_is_policy(root, clause->rinfo))
			flags |= HNSWF_SK_POLICY;
		if (is_restricted(root, index->rel, clause->rinfo))
			flags |= HNSWF_SK_RESTRICTED;
		if (condition != NULL && condition->may_fail)
			flags |= HNSWF_SK_MAY_FAIL;
		if (condition != NULL && condition->is_join)
			flags |= HNSWF_SK_JOIN;
		for (int i = 0; i < list_length(clause->indexquals); i++)
			result = lappend_int(result, flags);
	}
	return result;
}
