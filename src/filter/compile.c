/*
 * compile.c
 *	  From scan keys, and the derived conditions in them, to a filter.
 */
#include "postgres.h"

#include "base/compat.h"
#include "filter/clause.h"
#include "filter/condition.h"

/* A longer list would need more memory than a scan should take. */
#define MAX_LIST_LENGTH (1 << 20)

#define MAX_PATHS 8

/* Where steps into jsonb may lead: "0" is both a key and an array index. */
typedef struct Paths
{
	int count;
	bool lost; /* there were too many, so these are only prefixes */
	HnswfTerm terms[MAX_PATHS];
} Paths;

/* What is left of a derived condition. */
typedef struct Cursor
{
	const HnswfKeySchema *schema;
	bool be_exact;
	const HnswfStep *step;
	const HnswfValue *value;
} Cursor;

static HnswfFilter *
compile_truth(bool value)
{
	return hnswf_filter_exact_if(hnswf_filter_constant(value), true);
}

static HnswfFilter *
compile_null_test(const HnswfKeyColumn *column, bool isnull)
{
	return hnswf_filter_exact_if(hnswf_filter_null(column, isnull), true);
}

static HnswfFilter *
compile_values(const HnswfClause *clause, const Datum *values, int count)
{
	List *tests = NIL;

	if (!hnswf_column_can_test(clause->column, clause->op, clause->operand))
		return hnswf_filter_constant(true);
	if (clause->column->kind == HNSWF_COLUMN_SCALAR &&
		!hnswf_tests_prefix(clause->op))
		return hnswf_compile_comparison(clause, values, count);
	if (count > HNSWF_MAX_ALTERNATIVES)
		return hnswf_filter_constant(true);

	for (int i = 0; i < count; i++)
		tests = lappend(tests, hnswf_tests_prefix(clause->op)
								   ? hnswf_compile_prefix(clause, values[i])
								   : hnswf_compile_terms(clause, values[i]));
	return hnswf_filter_combine(
		clause->all ? HNSWF_FILTER_AND : HNSWF_FILTER_OR, tests);
}

/* Every operator that we test is strict. */
static HnswfFilter *
compile_clause(HnswfClause *clause, HnswfQuantifier quantifier,
			   HnswfValue comparand)
{
	Datum *values;
	bool has_null;
	int count;

	if (comparand.isnull)
		return hnswf_filter_constant(false);
	if (quantifier == HNSWF_ONE)
		return compile_values(clause, &comparand.datum, 1);

	clause->all = quantifier == HNSWF_ALL;
	count = hnswf_array_values(comparand.datum, MAX_LIST_LENGTH, &values,
							   &has_null);
	if (count < 0)
		return hnswf_filter_constant(true);
	if (clause->all && has_null)
		return hnswf_filter_constant(false);

	/* ALL over nothing is true, even of NULL. */
	if (count == 0)
		return compile_truth(clause->all);
	return compile_values(clause, values, count);
}

/* True of at least the strings that strtoint() accepts. */
static bool
may_be_index(const char *data, int length)
{
	for (int i = 0; i < length; i++)
		if (!isspace((unsigned char) data[i]) &&
			strchr("+-0123456789", data[i]) == NULL)
			return false;
	return true;
}

static void
descend(Paths *paths, Datum key, bool or_index)
{
	const text *string = DatumGetTextPP(key);
	const char *data = VARDATA_ANY(string);
	int length = VARSIZE_ANY_EXHDR(string);
	int count = paths->count;

	or_index = or_index && may_be_index(data, length);
	if (or_index && 2 * count > MAX_PATHS)
		paths->lost = true;
	for (int i = 0; i < count && !paths->lost; i++)
	{
		if (or_index)
			paths->terms[paths->count++] = paths->terms[i];
		paths->terms[i] = hnswf_json_text_term(paths->terms[i], data, length);
	}
}

static void
take_step(Paths *paths, HnswfStepKind kind, HnswfValue argument)
{
	if (argument.isnull || argument.unknown)
		paths->lost = true;
	else if (kind == HNSWF_STEP_PATH)
	{
		Datum *keys;
		bool has_null;
		int count = hnswf_array_values(argument.datum, HNSWF_MAX_DEPTH, &keys,
									   &has_null);

		paths->lost |= count < 0;
		for (int i = 0; i < count; i++)
			descend(paths, keys[i], true);
	}
	else if (kind != HNSWF_STEP_INDEX)
		descend(paths, argument.datum, kind == HNSWF_STEP_SUBSCRIPT);
}

static HnswfFilter *
compile_test(Cursor *cursor, const HnswfStep *step)
{
	HnswfClause clause = {hnswf_schema_column(cursor->schema, step->attno),
						  step->op, step->operand, cursor->be_exact};
	Paths paths = {1, false, {HNSWF_ROOT_TERM}};
	HnswfValue comparand = {0};
	HnswfValue variables = {.isnull = true};
	List *tests = NIL;

	if (step->op == HNSWF_OP_IS_NULL ||
		(step->op == HNSWF_OP_IS_NOT_NULL && step->count == 0))
		return compile_null_test(clause.column, step->op == HNSWF_OP_IS_NULL);

	for (int i = 0; i < step->count; i++)
		take_step(&paths, cursor->step++->kind, *cursor->value++);
	if (step->op != HNSWF_OP_IS_NOT_NULL)
		comparand = *cursor->value++;
	if (step->has_variables)
		variables = *cursor->value++;
	if (comparand.unknown || variables.unknown)
		return hnswf_filter_constant(true);
	if (!variables.isnull)
		clause.variables = DatumGetJsonbP(variables.datum);

	/* ALL over nothing is true even where the path's prefix is missing. */
	if (paths.lost && step->quantifier == HNSWF_ALL)
		return hnswf_filter_constant(true);

	for (int i = 0; i < paths.count; i++)
	{
		clause.path = paths.terms[i];
		if (step->op == HNSWF_OP_IS_NOT_NULL || paths.lost)
			tests =
				lappend(tests, hnswf_filter_term(clause.column, clause.path));
		else
			tests = lappend(
				tests, compile_clause(&clause, step->quantifier, comparand));
	}
	return hnswf_filter_combine(HNSWF_FILTER_OR, tests);
}

static HnswfFilter *
compile_condition(Cursor *cursor)
{
	const HnswfStep *step = cursor->step++;
	List *tests = NIL;

	if (step->kind == HNSWF_STEP_TEST)
		return compile_test(cursor, step);
	if (step->kind == HNSWF_STEP_BOOLEAN)
	{
		HnswfValue truth = *cursor->value++;

		if (truth.unknown)
			return hnswf_filter_constant(true);
		return compile_truth(!truth.isnull && DatumGetBool(truth.datum));
	}

	for (int i = 0; i < step->count; i++)
		tests = lappend(tests, compile_condition(cursor));
	return hnswf_filter_combine(step->kind == HNSWF_STEP_AND ? HNSWF_FILTER_AND
															 : HNSWF_FILTER_OR,
								tests);
}

static HnswfFilter *
compile_derived(const HnswfKeySchema *schema, const HnswfCondition *condition,
				bool be_exact)
{
	Cursor cursor = {schema, be_exact, condition->steps,
					 hnswf_condition_values(condition)};

	return compile_condition(&cursor);
}

static HnswfFilter *
compile_key(const HnswfKeySchema *schema, const ScanKeyData *key, bool be_exact)
{
	HnswfClause clause = {hnswf_schema_column(schema, key->sk_attno),
						  key->sk_strategy, key->sk_subtype, be_exact};
	HnswfValue comparand = {key->sk_argument, key->sk_flags & SK_ISNULL};

	if (key->sk_flags & (SK_SEARCHNULL | SK_SEARCHNOTNULL))
		return compile_null_test(clause.column, key->sk_flags & SK_SEARCHNULL);
	if (clause.op != HNSWF_OP_CONDITION)
		return compile_clause(
			&clause, key->sk_flags & SK_SEARCHARRAY ? HNSWF_ANY : HNSWF_ONE,
			comparand);

	/* Only a query that names the operator itself gives it these. */
	if (key->sk_flags & (SK_ISNULL | SK_SEARCHARRAY))
		return hnswf_filter_constant(true);
	return compile_derived(
		schema, (HnswfCondition *) DatumGetPointer(comparand.datum), be_exact);
}

/* The conjunction of the keys that have just these row security flags. */
static HnswfFilter *
compile_keys(const HnswfKeySchema *schema, const ScanKeyData *keys, int nkeys,
			 int flags, bool be_exact)
{
	List *tests = NIL;

	for (int i = 0; i < nkeys; i++)
		if (keys[i].sk_attno >= HNSWF_FIRST_FILTER_ATTNO &&
			(keys[i].sk_flags & (HNSWF_SK_POLICY | HNSWF_SK_RESTRICTED)) ==
				flags)
			tests = lappend(tests, compile_key(schema, &keys[i], be_exact));
	return hnswf_filter_combine(HNSWF_FILTER_AND, tests);
}

/* Where hashes leave the policy open, inline values may decide it. */
static HnswfFilter *
compile_restricted(const HnswfKeySchema *schema, const ScanKeyData *keys,
				   int nkeys, bool policy_is_decided)
{
	HnswfFilter *guard =
		policy_is_decided
			? NULL
			: compile_keys(schema, keys, nkeys, HNSWF_SK_POLICY, true);

	if (guard != NULL && !guard->exact)
		return hnswf_filter_constant(true);
	return hnswf_filter_restricted(
		guard, compile_keys(schema, keys, nkeys, HNSWF_SK_RESTRICTED, false));
}

static HnswfFilter *
add_row_security(HnswfFilter *filter, const HnswfKeySchema *schema,
				 const ScanKeyData *keys, int nkeys, bool any_restricted)
{
	HnswfFilter *policy =
		compile_keys(schema, keys, nkeys, HNSWF_SK_POLICY, false);
	List *tests = list_make2(policy, filter);

	if (any_restricted)
		tests = lappend(tests,
						compile_restricted(schema, keys, nkeys, policy->exact));
	return hnswf_filter_combine(HNSWF_FILTER_AND, tests);
}

HnswfFilter *
hnswf_filter_compile(const HnswfKeySchema *schema, const ScanKeyData *keys,
					 int nkeys)
{
	HnswfFilter *filter = compile_keys(schema, keys, nkeys, 0, false);
	int flags = 0;

	for (int i = 0; i < nkeys; i++)
		flags |= keys[i].sk_flags;
	if (flags & (HNSWF_SK_POLICY | HNSWF_SK_RESTRICTED))
		filter = add_row_security(filter, schema, keys, nkeys,
								  flags & HNSWF_SK_RESTRICTED);

	if (hnswf_filter_is_constant(filter, true))
		return NULL;
	hnswf_filter_prepare(filter);
	return filter;
}
