/*
 * sparsecode.c
 *	  Making the codes of sparse vectors, from vectors and from other codes.
 */
#include "postgres.h"

#include <math.h>

#include "vector/sparsecode.h"

/* A row has about so many times the terms of a blend. */
#define BLEND_STRIDE 8

/* The mean of more terms than this is taken from some of the codes. */
#define MAX_MEAN_TERMS 32768

/*
 * The operators' sums overflow beyond the greatest norm, and under cosine they
 * vanish below the least, so they may say anything.
 */
HnswfSparseSize
hnswf_sparse_size(HnswfMetric metric, const HnswfTerm *kept, int n,
				  HnswfNorms dropped)
{
	HnswfNorms all = hnswf_term_norms(kept, n);
	double norm = sqrt(all.squares + dropped.squares);

	if (!(norm <= HNSWF_GREATEST_NORM) ||
		(metric == HNSWF_SPARSE_COSINE && norm < HNSWF_LEAST_NORM))
		return (HnswfSparseSize){0, 0, INFINITY};
	if (metric == HNSWF_SPARSE_COSINE)
		return (HnswfSparseSize){1 / norm, 1, sqrt(dropped.squares) / norm};
	if (metric == HNSWF_SPARSE_L1)
		return (HnswfSparseSize){1, all.sum + dropped.sum, dropped.sum};
	return (HnswfSparseSize){1, norm * norm, sqrt(dropped.squares)};
}

/* The scale is a normal float, so no weight is off by more than half of it. */
static void
write_code(const HnswfCodec *codec, const HnswfTerm *terms, int n,
		   HnswfSparseSize size, uint32 hash, HnswfCode *code)
{
	uint32 *indexes = (uint32 *) code->data;
	int16 *weights = (int16 *) (indexes + codec->terms);
	double greatest = 0;

	for (int i = 0; i < n; i++)
		greatest = Max(greatest, size.factor * fabsf(terms[i].weight));
	*code = (HnswfCode){
		.scale = (float) Max(greatest / PG_INT16_MAX, FLT_MIN),
		.norm2 = (float) size.size,
		.shift = (float) n,
		.error = hnswf_round_error_up(size.dropped),
		.fingerprint = (uint16) hash,
	};
	memset(code->data, 0, codec->bytes);
	for (int i = 0; i < n; i++)
	{
		indexes[i] = terms[i].index;
		weights[i] = (int16) rint(size.factor * terms[i].weight / code->scale);
	}
}

void
hnswf_sparse_encode(const HnswfCodec *codec, int centre, const float *vector,
					HnswfCode *code)
{
	const HnswfSparse *sparse = (const HnswfSparse *) vector;
	HnswfTerm *terms = codec->space;
	HnswfNorms dropped = sparse->dropped;
	int n = hnswf_kept_terms(sparse);

	memcpy(terms, sparse->terms, n * sizeof(HnswfTerm));
	n = hnswf_keep_heaviest(terms, n, codec->terms, &dropped);
	write_code(codec, terms, n,
			   hnswf_sparse_size(codec->metric, terms, n, dropped),
			   sparse->hash, code);
}

int
hnswf_decode_terms(const HnswfCodec *codec, const HnswfCode *code, float factor,
				   HnswfTerm *terms)
{
	const uint32 *indexes = hnswf_term_indexes(code);
	const int16 *weights = hnswf_term_weights(code, codec->terms);
	int n = hnswf_term_count(code, codec->terms);
	float scale = factor * code->scale;

	for (int i = 0; i < n; i++)
		terms[i] = (HnswfTerm){indexes[i], scale * (float) weights[i]};
	return n;
}

/*
 * Sparse queries are mostly far shorter than the rows, and the harder for it.
 * So a blend takes only some of each row's terms.
 */
void
hnswf_sparse_blend(const HnswfCodec *codec, const HnswfCode *code, int part,
				   int parts, float *vector)
{
	HnswfSparse *sparse = (HnswfSparse *) vector;
	HnswfTerm *terms = codec->space;
	int n = hnswf_kept_terms(sparse);
	HnswfTerm *own = terms + n;
	int nown = hnswf_decode_terms(codec, code, 1, own);
	int stride = BLEND_STRIDE * parts;

	memcpy(terms, sparse->terms, n * sizeof(HnswfTerm));
	for (int i = code->fingerprint % Max(Min(nown, stride), 1); i < nown;
		 i += stride)
		terms[n++] = own[i];
	hnswf_make_sparse(terms, hnswf_merge_terms(terms, n), sparse);
}

/* A mean is not normalized again, as a dense one is not. */
float
hnswf_sparse_mean(const HnswfCodec *codec, const HnswfCode *const *codes, int n,
				  HnswfCode *mean)
{
	int used = Min(n, MAX_MEAN_TERMS / codec->terms);
	HnswfTerm *terms = palloc(sizeof(HnswfTerm) * used * codec->terms);
	HnswfMetric metric =
		codec->metric == HNSWF_SPARSE_COSINE ? HNSWF_SPARSE_L2 : codec->metric;
	HnswfNorms dropped = {0};
	int nterms = 0;

	for (int64 i = 0; i < used; i++)
		nterms += hnswf_decode_terms(codec, codes[i * n / used],
									 1 / (float) used, terms + nterms);
	nterms = hnswf_merge_terms(terms, nterms);
	nterms = hnswf_keep_heaviest(terms, nterms, codec->terms, &dropped);
	write_code(codec, terms, nterms,
			   hnswf_sparse_size(metric, terms, nterms, dropped), 0, mean);
	pfree(terms);
	return hnswf_measure_spread(codec, codes, n, mean);
}
