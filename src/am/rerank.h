/*
 * rerank.h
 *	  Putting candidates in the order of their true distances.
 */
#ifndef HNSWF_RERANK_H
#define HNSWF_RERANK_H

#include "am/heaprow.h"
#include "search/search.h"

typedef struct HnswfReranker HnswfReranker;

/* Allocates in the current context, now and later. */
extern HnswfReranker *hnswf_reranker_create(HnswfSearch *search,
											HnswfHeapReader *reader,
											const HnswfScanControl *control,
											Size memory);
extern void hnswf_reranker_end(HnswfReranker *reranker);

/* False at the end, or once the rest are beyond the control's limit. */
extern bool hnswf_rerank_next(HnswfReranker *reranker, ItemPointer tid,
							  double *distance);

extern int64 hnswf_rerank_fetches(const HnswfReranker *reranker);

#endif
