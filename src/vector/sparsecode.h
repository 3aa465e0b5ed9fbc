/*
 * sparsecode.h
 *	  The codes of sparse vectors.
 *
 * A code has room for a fixed number of terms, and keeps the heaviest: first an
 * array of 32-bit indexes, then one of 16-bit multiples of "scale".  Under
 * cosine the vector is normalized first.  The other fields are
 *
 *	norm2	the vector's "size": its L1 norm under L1, else its squared norm
 *	shift	the number of terms that are kept
 *	error	the norm of the others, L1 under L1; infinite if the code is void
 */
#ifndef HNSWF_SPARSECODE_H
#define HNSWF_SPARSECODE_H

#include "vector/codec.h"
#include "vector/sparse.h"

/* What a code's header says of its vector. */
typedef struct HnswfSparseSize
{
	double factor; /* that normalizes it */
	double size;
	double dropped;
} HnswfSparseSize;

extern HnswfSparseSize hnswf_sparse_size(HnswfMetric metric,
										 const HnswfTerm *kept, int n,
										 HnswfNorms dropped);

/* Writes the terms of a code, times the factor, and returns their number. */
extern int hnswf_decode_terms(const HnswfCodec *codec, const HnswfCode *code,
							  float factor, HnswfTerm *terms);

/* These need room for 2 * HNSWF_MAX_TERMS terms in codec->space. */
extern void hnswf_sparse_encode(const HnswfCodec *codec, int centre,
								const float *vector, HnswfCode *code);
extern void hnswf_sparse_blend(const HnswfCodec *codec, const HnswfCode *code,
							   int part, int parts, float *vector);
extern float hnswf_sparse_mean(const HnswfCodec *codec,
							   const HnswfCode *const *codes, int n,
							   HnswfCode *mean);

#endif
