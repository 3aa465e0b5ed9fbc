/*
 * rerank.c
 *	  Putting candidates in the order of their true distances.
 *
 * A row whose true distance is known waits until no candidate could be nearer.
 * So only rows whose rank is in doubt are read beyond those returned.
 *
 * The executor could reorder for us, but it aborts the query when a bound
 * fails, as a likely one will, and on many minor versions it loses the ctid of
 * the rows that it queues.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "lib/pairingheap.h"
#include "miscadmin.h"
#include "utils/float.h"
#include "utils/tuplesort.h"

#include "am/rerank.h"

typedef struct Pending
{
	pairingheap_node link;
	double distance;
	ItemPointerData tid;
	bool fetched; /* if not, the distance is that of a copy */
} Pending;

struct HnswfReranker
{
	MemoryContext context;
	HnswfSearch *search;
	HnswfHeapReader *reader;
	const HnswfScanControl *control;
	Size memory;

	pairingheap *pending;
	int64 npending;
	int64 settled; /* candidates returned or rejected */
	int64 fetches;
	double last_returned;
	bool past_limit; /* no more candidates are wanted */

	/* Of the last candidate taken, and so of its copies. */
	bool distance_is_known;
	double distance;

	/* Takes all the remaining rows, if too many are in doubt at once. */
	Tuplesortstate *overflow;
	TupleTableSlot *overflow_slot;
};

/* Ties go by TID, so that they come in one order whatever the effort. */
static int
compare_pending(const pairingheap_node *a, const pairingheap_node *b, void *arg)
{
	Pending *first =
		pairingheap_container(Pending, link, (pairingheap_node *) a);
	Pending *second =
		pairingheap_container(Pending, link, (pairingheap_node *) b);
	int order = float8_cmp_internal(second->distance, first->distance);

	return order != 0 ? order : ItemPointerCompare(&second->tid, &first->tid);
}

HnswfReranker *
hnswf_reranker_create(HnswfSearch *search, HnswfHeapReader *reader,
					  const HnswfScanControl *control, Size memory)
{
	HnswfReranker *reranker = palloc0(sizeof(HnswfReranker));

	reranker->context = CurrentMemoryContext;
	reranker->search = search;
	reranker->reader = reader;
	reranker->control = control;
	reranker->memory = memory;
	reranker->pending = pairingheap_allocate(compare_pending, NULL);
	reranker->last_returned = -get_float8_infinity();
	return reranker;
}

void
hnswf_reranker_end(HnswfReranker *reranker)
{
	if (reranker->overflow != NULL)
		tuplesort_end(reranker->overflow);
}

int64
hnswf_rerank_fetches(const HnswfReranker *reranker)
{
	return reranker->fetches;
}

static bool
fetch(HnswfReranker *reranker, Pending *row)
{
	if (row->fetched)
		return true;
	reranker->fetches++;
	row->fetched = true;
	return hnswf_row_distance(reranker->reader, row->tid, reranker->control,
							  &row->distance);
}

/* Of thousands of copies of a vector, only those returned need be read. */
static bool
take_candidate(HnswfReranker *reranker, bool is_copy, Pending *row)
{
	reranker->distance_is_known &= is_copy;
	row->fetched = false;
	row->distance = reranker->distance;
	if (!hnswf_search_take(reranker->search, &row->tid))
		return false;
	if (reranker->distance_is_known)
		return true;
	if (!fetch(reranker, row))
		return false;

	reranker->distance_is_known = true;
	reranker->distance = row->distance;
	return true;
}

static void
queue_candidate(HnswfReranker *reranker, bool is_copy)
{
	Pending row;
	Pending *queued;

	if (!take_candidate(reranker, is_copy, &row))
	{
		reranker->settled++;
		return;
	}
	queued = MemoryContextAlloc(reranker->context, sizeof(Pending));
	*queued = row;
	pairingheap_add(reranker->pending, &queued->link);
	reranker->npending++;
}

static Pending *
nearest_pending(HnswfReranker *reranker)
{
	if (reranker->npending == 0)
		return NULL;
	return pairingheap_container(Pending, link,
								 pairingheap_first(reranker->pending));
}

static bool
dequeue(HnswfReranker *reranker, Pending *row)
{
	Pending *nearest = nearest_pending(reranker);

	pairingheap_remove_first(reranker->pending);
	*row = *nearest;
	pfree(nearest);
	reranker->npending--;
	reranker->settled++;
	return fetch(reranker, row);
}

static void
put_overflow(HnswfReranker *reranker, TupleTableSlot *slot, Pending *row)
{
	ExecClearTuple(slot);
	slot->tts_values[0] = Float8GetDatum(row->distance);
	slot->tts_values[1] = PointerGetDatum(&row->tid);
	slot->tts_isnull[0] = slot->tts_isnull[1] = false;
	tuplesort_puttupleslot(reranker->overflow, ExecStoreVirtualTuple(slot));
}

/* The codes tell these rows apart too poorly to help: read and sort them. */
static void
overflow(HnswfReranker *reranker)
{
	MemoryContext caller = MemoryContextSwitchTo(reranker->context);
	TupleDesc description = CreateTemplateTupleDesc(2);
	AttrNumber attnos[] = {1, 2};
	Oid less[] = {Float8LessOperator, TIDLessOperator};
	Oid collations[] = {InvalidOid, InvalidOid};
	bool nulls_first[] = {false, false};
	TupleTableSlot *slot;
	Pending row;

	TupleDescInitEntry(description, 1, "distance", FLOAT8OID, -1, 0);
	TupleDescInitEntry(description, 2, "tid", TIDOID, -1, 0);
	slot = MakeSingleTupleTableSlot(description, &TTSOpsVirtual);
	reranker->overflow_slot =
		MakeSingleTupleTableSlot(description, &TTSOpsMinimalTuple);
	reranker->overflow = tuplesort_begin_heap(
		description, 2, attnos, less, collations, nulls_first,
		(int) (reranker->memory / 1024), NULL, TUPLESORT_NONE);

	while (reranker->npending > 0)
		if (dequeue(reranker, &row))
			put_overflow(reranker, slot, &row);
	do
	{
		while (hnswf_search_peek(reranker->search) != NULL)
		{
			CHECK_FOR_INTERRUPTS();
			if (take_candidate(reranker, false, &row))
				put_overflow(reranker, slot, &row);
		}
	} while (hnswf_search_go_on(reranker->search));

	tuplesort_performsort(reranker->overflow);
	MemoryContextSwitchTo(caller);
}

static bool
next_from_overflow(HnswfReranker *reranker, Pending *row)
{
	TupleTableSlot *slot = reranker->overflow_slot;

	if (!tuplesort_gettupleslot(reranker->overflow, true, false, slot, NULL))
		return false;
	slot_getallattrs(slot);
	row->distance = DatumGetFloat8(slot->tts_values[0]);
	row->tid = *(ItemPointer) DatumGetPointer(slot->tts_values[1]);
	return true;
}

/* The nearest candidate not yet taken, unless it is beyond the limit. */
static const HnswfCandidate *
next_candidate(HnswfReranker *reranker)
{
	const HnswfCandidate *candidate;

	if (reranker->past_limit)
		return NULL;
	hnswf_search_require(reranker->search, reranker->settled + 1);
	candidate = hnswf_search_peek(reranker->search);
	reranker->past_limit =
		candidate && candidate->lower_bound > reranker->control->limit.bound;
	return reranker->past_limit ? NULL : candidate;
}

static bool
next_row(HnswfReranker *reranker, Pending *row)
{
	while (reranker->overflow == NULL)
	{
		const HnswfCandidate *rival;
		const Pending *nearest = nearest_pending(reranker);

		CHECK_FOR_INTERRUPTS();
		rival = next_candidate(reranker);

		if (nearest != NULL &&
			(rival == NULL || float8_lt(nearest->distance, rival->lower_bound)))
		{
			if (dequeue(reranker, row))
				return true;
		}
		else if (rival == NULL)
		{
			if (reranker->past_limit || !hnswf_search_go_on(reranker->search))
				return false;
		}
		else if (reranker->npending * 2 * sizeof(Pending) > reranker->memory)
			overflow(reranker);
		else
			queue_candidate(reranker, rival->is_copy);
	}
	return next_from_overflow(reranker, row);
}

bool
hnswf_rerank_next(HnswfReranker *reranker, ItemPointer tid, double *distance)
{
	const HnswfScanControl *control = reranker->control;
	Pending row;

	while (next_row(reranker, &row))
	{
		/* Rows at a NaN distance may be waiting behind this one. */
		if (row.distance > control->limit.distance)
		{
			if (!control->limit.keep_nan)
				return false;
			reranker->past_limit = true;
		}
		else if (!control->drop_late ||
				 !float8_lt(row.distance, reranker->last_returned))
		{
			*tid = row.tid;
			*distance = reranker->last_returned = row.distance;
			return true;
		}
	}
	return false;
}
