/*
 * price.h
 *	  The cost model, as the planner sees it.
 */
#ifndef HNSWF_PRICE_H
#define HNSWF_PRICE_H

#include "utils/relcache.h"

/* Times are in nanoseconds on the machine that the model was fitted on. */
typedef struct HnswfPrice
{
	double first;	/* index work before the first row */
	double wanted;	/* index work until the wanted rows are out */
	double all;		/* index work until every match is out */
	double reranks; /* heap rows read for each row returned */
	int dimensions; /* 0 if the index has seen no vector */
} HnswfPrice;

/* Prices an ordered scan of an index of "rows" entries. */
extern HnswfPrice hnswf_price_scan(Relation index, double rows,
								   double selectivity, double wanted,
								   bool approximate);

#endif
