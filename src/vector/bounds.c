/*
 * bounds.c
 *	  Certain lower bounds for many codes at once.
 */
#include "postgres.h"

#include <math.h>

#include "vector/bounds.h"
#include "vector/codec.h"

static float
lower_bound(const HnswfQuery *query, const HnswfCode *code, float estimate)
{
	float bound =
		estimate - hnswf_margin(query, code, estimate, HNSWF_MARGIN_CERTAIN);

	return bound > -INFINITY ? bound : -INFINITY;
}

void
hnswf_bound_each(const HnswfQuery *query, const HnswfCode *const *codes, int n,
				 float *estimates)
{
	for (int i = 0; i < n; i++)
		estimates[i] = lower_bound(query, codes[i], estimates[i]);
}

/* Does a margin depend only on a code's centre, error and norm? */
static bool
margin_is_from_header(HnswfMetric metric)
{
	return metric == HNSWF_L2 || metric == HNSWF_COSINE ||
		   metric == HNSWF_INNER_PRODUCT;
}

/* An integer that rises with the float's magnitude; NaN is the greatest. */
static inline uint32
magnitude(float value)
{
	uint32 bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits & PG_INT32_MAX;
}

/*
 * A margin holds for any code whose error and norm are no greater, and a bound
 * for any greater estimate.  But an estimate that overflowed says nothing.
 */
bool
hnswf_all_are_beyond(const HnswfQuery *query, const HnswfCode *const *codes,
					 int n, const float *estimates, double limit)
{
	HnswfCode worst = *codes[0];
	float least = FLT_MAX;
	uint32 largest = 0;
	uint32 norm2 = 0;
	uint32 centres = 0;
	float bound;

	if (!margin_is_from_header(query->codec->metric))
		return false;
	for (int i = 0; i < n; i++)
	{
		least = Min(least, estimates[i]);
		largest = Max(largest, magnitude(estimates[i]));
		norm2 = Max(norm2, magnitude(codes[i]->norm2));
		worst.error = Max(worst.error, codes[i]->error);
		centres |= (uint32) 1 << hnswf_code_centre(codes[i]);
	}
	if (largest >= magnitude(FLT_MAX) ||
		centres != (uint32) 1 << hnswf_code_centre(&worst))
		return false;

	memcpy(&worst.norm2, &norm2, sizeof(norm2));
	bound = lower_bound(query, &worst, least);
	return bound > -INFINITY && hnswf_operator_bound(query, bound) > limit;
}
