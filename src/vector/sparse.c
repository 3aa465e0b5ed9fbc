/*
 * sparse.c
 *	  Sparse vectors in a form of fixed size.
 */
#include "postgres.h"

#include <math.h>

#include "common/hashfn.h"

#include "vector/sparse.h"

/* The share of a sample's vectors that must fit their codes whole. */
#define WHOLE_SHARE 0.99

/* Fewer vectors say little of those to come, which get room to spare. */
#define MIN_SAMPLE 100
#define SPARE_FACTOR 2
#define SPARE_TERMS 128

/* The order is total, so a vector gets the same code from any sort. */
static inline int
compare_weights(const HnswfTerm *a, const HnswfTerm *b)
{
	if (fabsf(a->weight) != fabsf(b->weight))
		return fabsf(a->weight) > fabsf(b->weight) ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

#define ST_SORT sort_by_weight
#define ST_ELEMENT_TYPE HnswfTerm
#define ST_COMPARE(a, b) compare_weights(a, b)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

#define ST_SORT sort_by_index
#define ST_ELEMENT_TYPE HnswfTerm
#define ST_COMPARE(a, b) (((a)->index > (b)->index) - ((a)->index < (b)->index))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

HnswfNorms
hnswf_term_norms(const HnswfTerm *terms, int n)
{
	HnswfNorms norms = {0};

	for (int i = 0; i < n; i++)
	{
		norms.sum += fabsf(terms[i].weight);
		norms.squares += (double) terms[i].weight * terms[i].weight;
	}
	return norms;
}

int
hnswf_keep_heaviest(HnswfTerm *terms, int n, int limit, HnswfNorms *dropped)
{
	HnswfNorms rest;

	if (n <= limit)
		return n;
	sort_by_weight(terms, n);
	rest = hnswf_term_norms(terms + limit, n - limit);
	dropped->sum += rest.sum;
	dropped->squares += rest.squares;
	return limit;
}

/* What is not finite, as from a damaged code, is left out too. */
int
hnswf_merge_terms(HnswfTerm *terms, int n)
{
	int left = 0;

	sort_by_index(terms, n);
	for (int i = 0; i < n;)
	{
		HnswfTerm sum = terms[i++];

		while (i < n && terms[i].index == sum.index)
			sum.weight += terms[i++].weight;
		if (sum.weight != 0 && isfinite(sum.weight))
			terms[left++] = sum;
	}
	return left;
}

void
hnswf_make_sparse(HnswfTerm *terms, int n, HnswfSparse *vector)
{
	vector->nonzero = n;
	vector->hash =
		hash_bytes((const unsigned char *) terms, n * (int) sizeof(HnswfTerm));
	vector->dropped = (HnswfNorms){0};
	n = hnswf_keep_heaviest(terms, n, HNSWF_MAX_TERMS, &vector->dropped);
	memcpy(vector->terms, terms, n * sizeof(HnswfTerm));
}

int
hnswf_choose_terms(int dimensions, const int *terms, int n)
{
	int factor = n < MIN_SAMPLE ? SPARE_FACTOR : 1;
	int room = n < MIN_SAMPLE ? SPARE_TERMS : HNSWF_TERM_GROUP;

	for (; room < HNSWF_MAX_TERMS; room += HNSWF_TERM_GROUP)
	{
		int whole = 0;

		for (int i = 0; i < n; i++)
			whole += factor * terms[i] <= room;
		if (whole >= WHOLE_SHARE * n)
			break;
	}
	return Min(room, (int) TYPEALIGN(HNSWF_TERM_GROUP, dimensions));
}
