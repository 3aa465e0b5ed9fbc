/*
 * rerank.c
 *	  Putting candidates in the order of their true distances.
 *
 * A row whose true distance is known waits until no candidate could be nearer.
 * So beyond the rows returned, only those are read that the codes cannot tell
 * from them.
 *
 * The executor could reorder for us, but it aborts the query when a bound
 * fails, as a likely one will, and on many minor versions it loses the ctid of
 * the rows that it queues.
 */
#include "postgres.h"

#include "catalog/index.h"
#include "catalog/pg_type.h"
#include "lib/pairingheap.h"
#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/float.h"

#include "am/rerank.h"
#include "base/batchread.h"
#include "base/sorter.h"

/* While reads are slow, rows are read together: half as many as so far. */
#define LEAST_ROWS_AHEAD 12
#define MOST_ROWS_AHEAD 256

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
	int64 consumed; /* candidates returned or rejected */
	int64 rejected; /* dead ones, and those that fail a test on the heap */
	int64 fetches;
	double last_returned;
	bool past_limit; /* no more candidates are wanted */

	bool reads_ahead; /* a fetch has waited for a device */
	int64 read_up_to; /* the number of fetches that has been read for */

	/* Of the last candidate taken, and so of its copies. */
	bool distance_is_known;
	double distance;

	/* Takes all the remaining rows, if too many are waiting at once. */
	HnswfSorter *overflow;
};

static inline int
compare_distances(const HnswfScanControl *control, double a, double b)
{
	return control->nan_first ? float8_cmp_internal(-b, -a)
							  : float8_cmp_internal(a, b);
}

/* Ties go by TID, so that they come in one order whatever the effort. */
static int
compare_pending(const pairingheap_node *a, const pairingheap_node *b, void *arg)
{
	Pending *first =
		pairingheap_container(Pending, link, (pairingheap_node *) a);
	Pending *second =
		pairingheap_container(Pending, link, (pairingheap_node *) b);
	int order = compare_distances(arg, second->distance, first->distance);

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
	reranker->pending = pairingheap_allocate(compare_pending, (void *) control);
	reranker->last_returned = control->nan_first ? NAN : -get_float8_infinity();
	return reranker;
}

void
hnswf_reranker_end(HnswfReranker *reranker)
{
	if (reranker->overflow != NULL)
		hnswf_sorter_end(reranker->overflow);
}

int64
hnswf_rerank_fetches(const HnswfReranker *reranker)
{
	return reranker->fetches;
}

static bool
fetch(HnswfReranker *reranker, Pending *row)
{
	HnswfReadTimer timer;
	bool accepted;

	if (row->fetched)
		return true;
	reranker->fetches++;
	row->fetched = true;

	timer = hnswf_start_read_timer();
	accepted = hnswf_row_distance(reranker->reader, row->tid, reranker->control,
								  &row->distance);
	if (!reranker->reads_ahead)
		reranker->reads_ahead = hnswf_waited_for_device(&timer);
	return accepted;
}

static void
read_ahead(HnswfReranker *reranker)
{
	ItemPointerData tids[MOST_ROWS_AHEAD];
	int wanted = (int) Min(Max(reranker->fetches / 2, LEAST_ROWS_AHEAD),
						   MOST_ROWS_AHEAD);
	int n = hnswf_search_upcoming(reranker->search,
								  reranker->control->limit.bound, tids, wanted);

	hnswf_heap_reader_expect(reranker->reader, tids, n);
	reranker->read_up_to = reranker->fetches + n;
}

/* Of thousands of copies of a vector, only those returned need be read. */
static bool
take_candidate(HnswfReranker *reranker, bool is_copy, Pending *row)
{
	reranker->distance_is_known &= is_copy;
	row->fetched = false;
	row->distance = reranker->distance;
	if (reranker->reads_ahead && !reranker->distance_is_known &&
		reranker->fetches >= reranker->read_up_to)
		read_ahead(reranker);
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
		reranker->consumed++;
		reranker->rejected++;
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
	reranker->consumed++;
	if (fetch(reranker, row))
		return true;
	reranker->rejected++;
	return false;
}

/*
 * In big-endian form, the bytes of TIDs sort as the TIDs do.  A NaN that must
 * come first is stored as -Infinity, and lacks this bit.
 */
#define IS_OWN_KEY (UINT64CONST(1) << 63)

static void
put_overflow(HnswfReranker *reranker, Pending *row)
{
	bool first = reranker->control->nan_first && isnan(row->distance);
	uint64 tid =
		pg_hton64(itemptr_encode(&row->tid) | (first ? 0 : IS_OWN_KEY));

	hnswf_sorter_put(reranker->overflow,
					 Float8GetDatum(first ? -INFINITY : row->distance), &tid,
					 sizeof(tid));
}

static bool
next_from_overflow(HnswfReranker *reranker, Pending *row)
{
	Datum distance;
	uint64 tid;
	const void *record = hnswf_sorter_next(reranker->overflow, &distance);

	if (record == NULL)
		return false;
	memcpy(&tid, record, sizeof(tid));
	tid = pg_ntoh64(tid);
	itemptr_decode(&row->tid, (int64) (tid & ~IS_OWN_KEY));
	row->distance = tid & IS_OWN_KEY ? DatumGetFloat8(distance) : NAN;
	return true;
}

/* The codes tell these rows apart too poorly to help: read and sort them. */
static void
overflow(HnswfReranker *reranker)
{
	const HnswfScanControl *control = reranker->control;
	MemoryContext caller = MemoryContextSwitchTo(reranker->context);
	Pending row;

	reranker->overflow =
		hnswf_sorter_create(FLOAT8OID, true, (int) (reranker->memory / 1024));
	while (reranker->npending > 0 && !control->interrupted)
		if (dequeue(reranker, &row))
			put_overflow(reranker, &row);
	do
	{
		while (!control->interrupted &&
			   hnswf_search_peek(reranker->search) != NULL)
		{
			CHECK_FOR_INTERRUPTS();
			if (take_candidate(reranker, false, &row))
				put_overflow(reranker, &row);
		}
	} while (!control->interrupted && hnswf_search_go_on(reranker->search));

	hnswf_sorter_sort(reranker->overflow);
	MemoryContextSwitchTo(caller);
}

/*
 * The nearest candidate not yet taken, unless it is beyond the limit.
 *
 * A search misses mostly the last of the rows that it looks for, and after many
 * rejections those are the only ones that count.  So it looks for each rejected
 * row twice over.
 */
static const HnswfCandidate *
next_candidate(HnswfReranker *reranker)
{
	const HnswfCandidate *candidate;

	if (reranker->past_limit)
		return NULL;
	hnswf_search_require(reranker->search,
						 reranker->consumed + reranker->rejected + 1);
	candidate = hnswf_search_peek(reranker->search);
	reranker->past_limit =
		candidate && candidate->lower_bound > reranker->control->limit.bound;
	return reranker->past_limit ? NULL : candidate;
}

static bool
is_out_of_memory(const HnswfReranker *reranker)
{
	return reranker->npending * 2 * sizeof(Pending) > reranker->memory;
}

/*
 * If copies of one vector fill the memory, the nearest row does not wait to see
 * what comes after them.  That is unlikely to be nearer, and the alternative is
 * to read every remaining row.  Where ties are common it does not wait for them
 * either, and they come in the order of the search.
 */
static bool
is_due(const HnswfReranker *reranker, const Pending *nearest,
	   const HnswfCandidate *next)
{
	return next == NULL ||
		   compare_distances(reranker->control, nearest->distance,
							 next->lower_bound) < 0 ||
		   (next->may_tie && nearest->distance == next->lower_bound) ||
		   (next->is_copy && is_out_of_memory(reranker));
}

static bool
next_row(HnswfReranker *reranker, Pending *row)
{
	const HnswfScanControl *control = reranker->control;

	while (reranker->overflow == NULL && !control->interrupted)
	{
		const HnswfCandidate *next;
		const Pending *nearest = nearest_pending(reranker);

		CHECK_FOR_INTERRUPTS();
		next = next_candidate(reranker);

		if (nearest != NULL && is_due(reranker, nearest, next))
		{
			if (dequeue(reranker, row))
				return true;
		}
		else if (next == NULL)
		{
			if (reranker->past_limit || !hnswf_search_go_on(reranker->search))
				return false;
		}
		else if (is_out_of_memory(reranker))
			overflow(reranker);
		else
			queue_candidate(reranker, next->is_copy);
	}
	return !control->interrupted && next_from_overflow(reranker, row);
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
				 compare_distances(control, row.distance,
								   reranker->last_returned) >= 0)
		{
			*tid = row.tid;
			*distance = reranker->last_returned = row.distance;
			return true;
		}
	}
	return false;
}
