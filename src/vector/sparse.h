/*
 * sparse.h
 *	  Sparse vectors in a form of fixed size.
 */
#ifndef HNSWF_SPARSE_H
#define HNSWF_SPARSE_H

#include "vector/terms.h"

/* pgvector's limits */
#define HNSWF_MAX_SPARSE_DIMENSIONS 1000000000
#define HNSWF_MAX_NONZERO 16000

/* That a vector or a code keeps.  The others count only by their norms. */
#define HNSWF_MAX_TERMS 1024

/*
 * Of some terms: the sums of their weights' magnitudes, and of their squares.
 */
typedef struct HnswfNorms
{
	double sum;
	double squares;
} HnswfNorms;

/* Stored on disk among the owner's queries.  All zeros is the zero vector. */
typedef struct HnswfSparse
{
	int32 nonzero;
	uint32 hash; /* of all the terms */
	HnswfNorms dropped;
	HnswfTerm terms[HNSWF_MAX_TERMS]; /* the heaviest */
} HnswfSparse;

/* Fits the array, whatever the bytes. */
static inline int
hnswf_kept_terms(const HnswfSparse *vector)
{
	return Max(Min(vector->nonzero, HNSWF_MAX_TERMS), 0);
}

extern HnswfNorms hnswf_term_norms(const HnswfTerm *terms, int n);

/*
 * Moves the "limit" heaviest terms to the front, and adds the norms of the
 * others to "dropped".  Returns how many are kept.
 */
extern int hnswf_keep_heaviest(HnswfTerm *terms, int n, int limit,
							   HnswfNorms *dropped);

/* Adds up the terms that have the same index.  Returns how many are left. */
extern int hnswf_merge_terms(HnswfTerm *terms, int n);

/* For terms with distinct indexes, which it may reorder. */
extern void hnswf_make_sparse(HnswfTerm *terms, int n, HnswfSparse *vector);

/* The room that codes need for vectors like n > 0 with those many terms. */
extern int hnswf_choose_terms(int dimensions, const int *terms, int n);

#endif
