/*
 * precision.c
 *	  How well the codes tell a search's results from its other rows.
 */
#include "postgres.h"

#include "search/precision.h"
#include "store/codes.h"

float
hnswf_likely_margin(const HnswfSearchContext *context, HnswfScored scored)
{
	const HnswfCode *code = hnswf_unlocked_code(hnswf_search_store(context),
												hnswf_scored_node(scored));

	return context->error_scale *
		   hnswf_likely_error(context->query, code,
							  hnswf_scored_estimate(scored));
}

HnswfScored
hnswf_error_bound(const HnswfSearchContext *context, const HnswfPool *found)
{
	return hnswf_scored(hnswf_scored_estimate(found->bound) +
							hnswf_likely_margin(context, found->bound),
						HNSWF_NO_NODE);
}

int
hnswf_last_indistinct(const HnswfSearchContext *context, const HnswfPool *found)
{
	HnswfScored bound = hnswf_error_bound(context, found);
	int within = 0;
	int last = 0;

	for (int i = 0; i < found->all.n; i++)
	{
		if (found->all.items[i] < bound)
		{
			within++;
			last = i;
		}
	}
	return within > HNSWF_MAX_INDISTINCT * found->size ? last : 0;
}
