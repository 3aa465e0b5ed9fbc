/*
 * select.c
 *	  HNSW's heuristic for choosing diverse neighbors.
 *
 * The paper tests each candidate against the chosen ones.  We test each chosen
 * one against the remaining candidates, which computes the same distances in
 * batches.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "graph/select.h"
#include "store/codes.h"

#define MAX_CANDIDATES HNSWF_BATCH_SIZE

/* One copy is the next in the owner's ring; a second may join two rings. */
#define MAX_COPIES 2

struct HnswfSelector
{
	HnswfStore *store;
	HnswfQuery *query;
	HnswfCode *owner;
	HnswfQuery *owner_query;
	HnswfBatch batch;

	/* The candidates that are neither chosen nor ruled out. */
	int n;
	HnswfNode nodes[MAX_CANDIDATES];
	float distances[MAX_CANDIDATES];
	const HnswfCode *codes[MAX_CANDIDATES];
	char *code_space;
};

HnswfSelector *
hnswf_selector_create(HnswfStore *store)
{
	HnswfSelector *selector = palloc(sizeof(HnswfSelector));
	Size code_size = hnswf_code_bytes(store);

	selector->store = store;
	selector->query = hnswf_query_create(hnswf_store_codec(store));
	selector->owner = palloc(code_size);
	selector->owner_query = hnswf_query_create(hnswf_store_codec(store));
	selector->code_space = palloc(code_size * MAX_CANDIDATES);
	return selector;
}

const HnswfCode *
hnswf_selector_own(HnswfSelector *selector, HnswfNode owner)
{
	memcpy(selector->owner, hnswf_unlocked_code(selector->store, owner),
		   hnswf_code_bytes(selector->store));
	hnswf_query_set_code(selector->owner_query, selector->owner);
	return selector->owner;
}

void
hnswf_selector_score(HnswfSelector *selector, const HnswfNode *nodes, int n,
					 HnswfQueue *scored)
{
	HnswfBatch *batch = &selector->batch;

	batch->n = n;
	memcpy(batch->nodes, nodes, sizeof(HnswfNode) * n);
	hnswf_batch_prefetch(selector->store, batch);
	hnswf_batch_score(selector->store, selector->owner_query, batch);
	for (int i = 0; i < n; i++)
		hnswf_queue_append(scored, hnswf_scored(batch->estimates[i], nodes[i]));
}

static inline bool
codes_equal(const HnswfCode *a, const HnswfCode *b, Size size)
{
	return a->fingerprint == b->fingerprint && memcmp(a, b, size) == 0;
}

bool
hnswf_is_copy(HnswfStore *store, HnswfNode node, const HnswfCode *code)
{
	return codes_equal(hnswf_unlocked_code(store, node), code,
					   hnswf_code_bytes(store));
}

/*
 * Takes in the candidates.  A copy of the owner is as near to the others as the
 * owner is, so it would rule them all out.  It is linked without a test.
 */
static void
load_candidates(HnswfSelector *selector, const HnswfCode *owner,
				const HnswfQueue *candidates, int limit, HnswfLinks *links)
{
	Size size = hnswf_code_bytes(selector->store);
	int copies = 0;
	int n = 0;

	for (int i = 0; i < Min(candidates->n, MAX_CANDIDATES); i++)
	{
		HnswfNode node = hnswf_scored_node(candidates->items[i]);
		HnswfCode *code = (HnswfCode *) (selector->code_space + n * size);

		memcpy(code, hnswf_unlocked_code(selector->store, node), size);
		if (!codes_equal(code, owner, size))
		{
			selector->nodes[n] = node;
			selector->distances[n] =
				hnswf_scored_estimate(candidates->items[i]);
			selector->codes[n++] = code;
		}
		else if (copies++ < MAX_COPIES && links->n < limit)
			links->nodes[links->n++] = node;
	}
	selector->n = n;
}

/*
 * Keeps those of the candidates from "first" on that are no nearer to the
 * chosen code than to the owner.
 */
static void
drop_nearer_to(HnswfSelector *selector, const HnswfCode *chosen, int first)
{
	float *apart = selector->batch.estimates;
	int n = 0;

	hnswf_query_set_code(selector->query, chosen);
	hnswf_estimate_each(selector->query, selector->codes + first,
						selector->n - first, apart);
	for (int i = first; i < selector->n; i++)
	{
		float distance = selector->distances[i];

		selector->nodes[n] = selector->nodes[i];
		selector->codes[n] = selector->codes[i];
		selector->distances[n] = distance;
		n += apart[i - first] >= distance;
	}
	selector->n = n;
}

void
hnswf_select(HnswfSelector *selector, const HnswfCode *owner,
			 const HnswfQueue *candidates, int limit, HnswfLinks *links)
{
	HnswfStore *store = selector->store;
	int kept = links->n;

	CHECK_FOR_INTERRUPTS();
	load_candidates(selector, owner, candidates, limit, links);

	for (int i = 0; i < kept && selector->n > 0; i++)
	{
		const HnswfCode *code = hnswf_unlocked_code(store, links->nodes[i]);

		if (!codes_equal(code, owner, hnswf_code_bytes(store)))
			drop_nearer_to(selector, code, 0);
	}
	while (selector->n > 0 && links->n < limit)
	{
		links->nodes[links->n++] = selector->nodes[0];
		drop_nearer_to(selector, selector->codes[0], 1);
	}
}

void
hnswf_top_up(const HnswfQueue *candidates, int goal, HnswfLinks *links)
{
	for (int i = 0; i < candidates->n && links->n < goal; i++)
	{
		HnswfNode node = hnswf_scored_node(candidates->items[i]);

		if (!hnswf_links_contain(links, node))
			links->nodes[links->n++] = node;
	}
}
