/*
 * recall.c
 *	  hnswf_recall(): a query's approximate answer against its exact one.
 *
 * Both run as the caller, on one snapshot, in a read-only transaction.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "portability/instr_time.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/datum.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "am/scan.h"
#include "base/compat.h"

typedef struct Trial
{
	const char *sql;
	Query *query;
	AttrNumber distance; /* the column that it is sorted by, or 0 */
	ParamListInfo params;

	/* Sums over the sample vectors. */
	int queries;
	double recall;
	double approximate_ms;
	double exact_ms;
} Trial;

/* Keeps a fingerprint of each row that a query returns. */
typedef struct Answer
{
	DestReceiver receiver;
	AttrNumber distance;
	uint64 *rows;
	Size count;
	Size capacity;
} Answer;

static uint64
fingerprint_column(TupleTableSlot *slot, int column)
{
	Form_pg_attribute type = TupleDescAttr(slot->tts_tupleDescriptor, column);
	Datum value = slot->tts_values[column];

	if (slot->tts_isnull[column])
		return PG_UINT64_MAX;
	return type->attbyval ? value
						  : datum_image_hash(value, false, type->attlen);
}

/* Of rows at one distance any will do, so the distance stands for the row. */
static uint64
fingerprint_row(TupleTableSlot *slot, AttrNumber distance)
{
	uint64 fingerprint = 0;

	slot_getallattrs(slot);
	if (distance != InvalidAttrNumber)
		return fingerprint_column(slot, distance - 1);

	for (int i = 0; i < slot->tts_nvalid; i++)
	{
		uint64 column = fingerprint_column(slot, i);

		fingerprint = hash_bytes_extended((const unsigned char *) &column,
										  sizeof(column), fingerprint);
	}
	return fingerprint;
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *receiver)
{
	Answer *answer = (Answer *) receiver;

	if (answer->count == answer->capacity)
	{
		answer->capacity *= 2;
		answer->rows =
			repalloc(answer->rows, answer->capacity * sizeof(uint64));
	}
	answer->rows[answer->count++] = fingerprint_row(slot, answer->distance);
	return true;
}

static int
compare_fingerprints(const void *a, const void *b)
{
	uint64 left = *(const uint64 *) a;
	uint64 right = *(const uint64 *) b;

	return (left > right) - (left < right);
}

static void
refuse_query(void)
{
	ereport(ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 errmsg("hnswf_recall needs a single read-only SELECT statement")));
}

static bool
is_distance(Node *expr)
{
	CatCList *uses;
	bool found = false;

	if (!is_opclause(expr))
		return false;

	uses = SearchSysCacheList1(AMOPOPID,
							   ObjectIdGetDatum(((OpExpr *) expr)->opno));
	for (int i = 0; i < uses->n_members; i++)
	{
		Form_pg_amop use = (Form_pg_amop) GETSTRUCT(&uses->members[i]->tuple);

		found |= use->amoppurpose == AMOP_ORDER;
	}
	ReleaseSysCacheList(uses);
	return found;
}

/* Makes a query that sorts by a distance output it; returns the column. */
static AttrNumber
expose_distance(Query *query)
{
	TargetEntry *key;
	ListCell *cell;

	if (query->sortClause == NIL)
		return InvalidAttrNumber;
	key =
		get_sortgroupclause_tle(linitial(query->sortClause), query->targetList);
	if (!is_distance((Node *) key->expr))
		return InvalidAttrNumber;

	foreach(cell, query->targetList)
		lfirst_node(TargetEntry, cell)->resjunk = false;
	return key->resno;
}

/* The query has no parameter if the type is invalid. */
static void
prepare_trial(Trial *trial, const char *sql, Oid parameter_type)
{
	List *statements = pg_parse_query(sql);
	int nparams = OidIsValid(parameter_type) ? 1 : 0;

	if (list_length(statements) != 1 ||
		!IsA(linitial_node(RawStmt, statements)->stmt, SelectStmt))
		refuse_query();

	trial->sql = sql;
	trial->query = linitial_node(
		Query, pg_analyze_and_rewrite_fixedparams(
				   linitial(statements), sql, &parameter_type, nparams, NULL));
	if (trial->query->commandType != CMD_SELECT)
		refuse_query();
	trial->distance = expose_distance(trial->query);

	if (nparams > 0)
	{
		trial->params = makeParamList(1);
		trial->params->params[0].ptype = parameter_type;
		trial->params->params[0].pflags = PARAM_FLAG_CONST;
	}
}

/* Returns the milliseconds that execution took. */
static double
execute(const Trial *trial, DestReceiver *receiver)
{
	PlannedStmt *plan =
		pg_plan_query(copyObject(trial->query), trial->sql, 0, trial->params);
	QueryDesc *desc;
	instr_time start, time;

	if (!CommandIsReadOnly(plan))
		refuse_query();
	desc = CreateQueryDesc(plan, trial->sql, GetActiveSnapshot(),
						   InvalidSnapshot, receiver, trial->params, NULL, 0);

	INSTR_TIME_SET_CURRENT(start);
	ExecutorStart(desc, 0);
	hnswf_run_executor(desc);
	ExecutorFinish(desc);
	ExecutorEnd(desc);
	INSTR_TIME_SET_CURRENT(time);

	FreeQueryDesc(desc);
	INSTR_TIME_SUBTRACT(time, start);
	return INSTR_TIME_GET_MILLISEC(time);
}

/* If hnswf did not answer just now, another approximate index may have. */
static void
force_exactness(void)
{
	set_config_option("hnswf.target_recall", "1", PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);
	if (hnswf_last_scan_report() == NULL)
		set_config_option("enable_indexscan", "off", PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, 0, false);
}

/* The fingerprints come sorted.  Adds the time taken to *ms. */
static Answer
get_answer(const Trial *trial, bool exact, double *ms)
{
	int settings = NewGUCNestLevel();
	bool was_read_only = XactReadOnly;
	Answer answer = {.receiver = *None_Receiver,
					 .distance = trial->distance,
					 .capacity = 64};

	answer.receiver.receiveSlot = receive_row;
	answer.rows = palloc(answer.capacity * sizeof(uint64));

	/* After an error, the transaction's abort restores both. */
	XactReadOnly = true;
	if (exact)
		force_exactness();
	else
		hnswf_forget_last_scan();
	*ms += execute(trial, &answer.receiver);
	AtEOXact_GUC(true, settings);
	XactReadOnly = was_read_only;

	qsort(answer.rows, answer.count, sizeof(uint64), compare_fingerprints);
	return answer;
}

static double
fraction_found(const Answer *approximate, const Answer *exact)
{
	Size found = 0;

	for (Size a = 0, e = 0; a < approximate->count && e < exact->count;)
	{
		int order =
			compare_fingerprints(&approximate->rows[a], &exact->rows[e]);

		found += order == 0;
		a += order <= 0;
		e += order >= 0;
	}
	return exact->count == 0 ? 1 : (double) found / exact->count;
}

static void
run_trial(Trial *trial)
{
	MemoryContext memory = AllocSetContextCreate(
		CurrentMemoryContext, "hnswf recall", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Answer approximate = get_answer(trial, false, &trial->approximate_ms);
	Answer exact = get_answer(trial, true, &trial->exact_ms);

	trial->recall += fraction_found(&approximate, &exact);
	trial->queries++;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
}

/* There is no array of real[] values: they are the rows of a larger real[]. */
static void
run_samples(Trial *trial, const char *sql, ArrayType *samples)
{
	bool sliced = ARR_ELEMTYPE(samples) == FLOAT4OID;
	ArrayIterator iterator;
	ParamExternData *sample;

	if (ARR_NDIM(samples) == 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("array of sample vectors must not be empty")));

	prepare_trial(trial, sql, sliced ? FLOAT4ARRAYOID : ARR_ELEMTYPE(samples));
	sample = &trial->params->params[0];
	iterator = array_create_iterator(samples, sliced ? 1 : 0, NULL);
	while (array_iterate(iterator, &sample->value, &sample->isnull))
		run_trial(trial);
}

static Datum
form_result(FunctionCallInfo fcinfo, const Trial *trial)
{
	Datum values[] = {Float8GetDatum(trial->recall / trial->queries),
					  Float8GetDatum(trial->approximate_ms / trial->queries),
					  Float8GetDatum(trial->exact_ms / trial->queries)};
	bool nulls[lengthof(values)] = {0};
	TupleDesc columns;

	if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	return HeapTupleGetDatum(heap_form_tuple(columns, values, nulls));
}

PG_FUNCTION_INFO_V1(hnswf_recall);

Datum
hnswf_recall(PG_FUNCTION_ARGS)
{
	const char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	Trial trial = {0};

	if (PG_NARGS() > 1)
		run_samples(&trial, sql, PG_GETARG_ARRAYTYPE_P(1));
	else
	{
		prepare_trial(&trial, sql, InvalidOid);
		run_trial(&trial);
	}
	return form_result(fcinfo, &trial);
}
