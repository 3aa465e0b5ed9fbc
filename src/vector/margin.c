/*
 * margin.c
 *	  How far a rotated code's estimate can be from what the SQL operator
 *	  returns.
 *
 * Three things lie between them: the quantization errors eq and ex of the two
 * points, our rounding, and the operator's, which sums in floats in an order
 * that we do not know.  A certain margin takes each at its worst.  A likely one
 * uses that an error points in a random direction, and so has only about
 * 1 / sqrt(dimensions) of its length along any given one.
 */
#include "postgres.h"

#include <math.h>

#include "vector/codec.h"

/* Rounding in a code's header and in a kernel's last few operations. */
#define ESTIMATE_ROUNDING (16 * HNSWF_ROUNDOFF)

/* Sums of products no greater than this cannot overflow. */
#define GREATEST_PRODUCT 1e37

void
hnswf_prepare_margins(HnswfCodec *codec)
{
	double n = codec->dimensions;

	codec->rounding[HNSWF_MARGIN_CERTAIN] = hnswf_sum_rounding(n);
	codec->rounding[HNSWF_MARGIN_LIKELY] = (sqrt(n) + 4) * HNSWF_ROUNDOFF;

	/* An error is orthogonal to its point, which leaves n - 1 directions. */
	codec->likely_share = HNSWF_LIKELY_DEVIATIONS / sqrt(Max(n - 1, 1));
}

/* The sum of the parts of two errors, of lengths a and b, that count. */
static double
combine_errors(const HnswfCodec *codec, double a, double b, HnswfMargin kind)
{
	double likely;

	if (kind == HNSWF_MARGIN_CERTAIN)
		return a + b;
	likely = codec->likely_share * sqrt(a * a + b * b);
	return Min(likely, a + b);
}

/*
 * As each error is orthogonal to its point, the estimate of the squared
 * distance d^2 is off by 2 (q - x).ex + 2 (x - q).eq + 2 eq.ex, so that
 *
 *		estimate <= d^2 + 2 d noise + 2 |eq| |ex| + rounding
 *
 * which we solve for d.
 */
static double
euclidean_margin(const HnswfCodec *codec, const HnswfCentredQuery *query,
				 const HnswfCode *code, double ex, double estimate,
				 HnswfMargin kind)
{
	double eq = query->error;
	double noise = combine_errors(codec, eq, ex, kind);
	double rest = estimate - 2 * eq * ex - HNSWF_UNDERFLOW_LOSS;
	double distance;

	if (codec->bits == 32)
		rest -= codec->rounding[kind] * estimate;
	else
		rest -= ESTIMATE_ROUNDING *
				(query->norm * query->norm + code->norm2 + eq * eq + ex * ex);
	distance = rest > 0 ? sqrt(rest + noise * noise) - noise : 0;

	/* The points are inexact too, and |x| <= |q| + d. */
	distance -= HNSWF_ROTATION_ERROR * (2 * query->norm + distance) +
				2 * HNSWF_LEAST_NORM;
	return distance > 0 ? estimate - distance * distance : estimate;
}

/*
 * The estimate is off by q.ex + x.eq + eq.ex.  The operator's rounding depends
 * on the row's norm, so it is allowed for here.
 */
static double
inner_product_margin(const HnswfCodec *codec, const HnswfCentredQuery *query,
					 const HnswfCode *code, double ex, HnswfMargin kind)
{
	double eq = query->error;
	double q = query->norm;
	double x = sqrt(fabsf(code->norm2));

	/* Bounds on the norms of the two vectors, quantized or not. */
	double query_norm =
		HNSWF_LEAST_NORM + q + eq + fabs(query->centres) * query->centre->norm;
	double row_norm = HNSWF_LEAST_NORM + x + ex + query->centre->norm;
	double rounding =
		ESTIMATE_ROUNDING + codec->rounding[kind] * (codec->bits == 32 ? 2 : 1);

	if (query_norm * row_norm > GREATEST_PRODUCT)
		return INFINITY;
	return combine_errors(codec, q * ex, x * eq, kind) + eq * ex +
		   rounding * query_norm * row_norm + 2 * HNSWF_ROTATION_ERROR * q * x +
		   2 * HNSWF_LEAST_NORM * (query_norm + row_norm);
}

float
hnswf_finish_margin(double margin, float estimate)
{
	margin += 4 * HNSWF_ROUNDOFF * (fabs(margin) + fabsf(estimate));
	if (!(margin < FLT_MAX))
		return INFINITY;
	return margin > 0 ? (float) margin : 0;
}

float
hnswf_rotated_margin(const HnswfQuery *query, const HnswfCode *code,
					 float estimate, HnswfMargin kind)
{
	const HnswfCentredQuery *centred = hnswf_query_for(query, code);
	double ex = hnswf_code_error(code);
	double margin;

	if (!(ex + centred->error < FLT_MAX && fabsf(estimate) < FLT_MAX) ||
		(centred->moved && kind == HNSWF_MARGIN_CERTAIN))
		return INFINITY;

	margin =
		query->euclidean
			? euclidean_margin(query->codec, centred, code, ex, estimate, kind)
			: inner_product_margin(query->codec, centred, code, ex, kind);
	return hnswf_finish_margin(margin, estimate);
}

/*
 * A Euclidean margin shrinks to nothing with the estimate, as no distance is
 * negative, but the error does not.  So compute it for an estimate that is at
 * least as large as the errors.
 */
float
hnswf_rotated_likely_error(const HnswfQuery *query, const HnswfCode *code,
						   float estimate)
{
	const HnswfCentredQuery *centred = hnswf_query_for(query, code);
	double errors = hnswf_code_error(code) + centred->error;
	double least = errors * errors + 16 * HNSWF_LEAST_NORM * HNSWF_LEAST_NORM +
				   HNSWF_UNDERFLOW_LOSS;

	if (query->codec->bits != 32)
		least += 2 * ESTIMATE_ROUNDING *
				 (centred->norm * centred->norm + fabsf(code->norm2));
	if (query->euclidean && !(estimate > least))
		estimate = least < FLT_MAX ? (float) least : FLT_MAX;
	return hnswf_rotated_margin(query, code, estimate, HNSWF_MARGIN_LIKELY);
}

double
hnswf_rotated_operator_bound(const HnswfQuery *query, float bound)
{
	const HnswfCodec *codec = query->codec;
	double rounding = codec->rounding[HNSWF_MARGIN_CERTAIN];
	double result;

	if (codec->metric == HNSWF_INNER_PRODUCT)
		return bound;

	if (codec->metric == HNSWF_L2)
	{
		result = bound * (1 - rounding) - HNSWF_UNDERFLOW_LOSS;
		return result > 0 ? sqrt(result) : 0;
	}

	/* Unit vectors' squared distance is twice their cosine distance. */
	result = bound / 2.0 - 2 * rounding;
	return result > 0 ? result : 0;
}
