/*
 * kmeans.h
 *	  Euclidean clustering of codes.
 */
#ifndef HNSWF_KMEANS_H
#define HNSWF_KMEANS_H

#include "vector/code.h"

/*
 * Splits n codes into k <= n clusters of at most "capacity" members, where
 * k * capacity >= n, and writes each code's cluster.  A cluster may be empty.
 * The result depends only on the arguments.  Can be cancelled.
 */
extern void hnswf_kmeans(const HnswfCodec *codec, const HnswfCode *const *codes,
						 int n, int k, int capacity, uint32 seed,
						 int *cluster_of);

#endif
