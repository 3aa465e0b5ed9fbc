/*
 * statistics.h
 *	  A column's row of pg_statistic, with its values turned into keys.
 */
#ifndef HNSWF_STATISTICS_H
#define HNSWF_STATISTICS_H

#include "utils/relcache.h"

#include "filter/key.h"

/* Keys in order, each with the share of all rows that it stands for. */
typedef struct HnswfKeyShares
{
	int count;
	struct HnswfKeyShare
	{
		uint64 key;
		double share;
		double before; /* the sum of the earlier shares */
	} * items;		   /* and one more, for the total */
} HnswfKeyShares;

typedef struct HnswfColumnStatistics
{
	double null_share;
	double rare_share;	/* of rows with neither NULL nor a common value */
	double rare_values; /* distinct ones in those rows */

	/* For a scalar column. */
	HnswfKeyShares common;
	HnswfKeyShares bounds; /* of the histogram, if the keys are ordered */

	/* For each word of a signature: that word of sample values, and terms. */
	HnswfKeyShares *samples;
	HnswfKeyShares *terms;
	double rare_term_share;
} HnswfColumnStatistics;

/* NULL if the column has not been analyzed.  Valid until the next call. */
extern const HnswfColumnStatistics *
hnswf_column_statistics(Relation index, const HnswfKeyColumn *column);

#endif
