/*
 * mode.h
 *	  Whether a search may approximate.
 */
#ifndef HNSWF_MODE_H
#define HNSWF_MODE_H

#include "base/options.h"

/* What the plan allows. */
typedef enum HnswfSearchMode
{
	HNSWF_MODE_EXACT,
	HNSWF_MODE_OPEN_ENDED, /* as hnswf.approximate_cursors says */
	HNSWF_MODE_LIMITED	   /* the plan sorts the rows that it keeps */
} HnswfSearchMode;

extern void hnswf_install_executor_hook(void);

/* The one decision, for the planner's estimates, the executor and EXPLAIN. */
extern bool hnswf_may_approximate(HnswfSearchMode mode,
								  const HnswfSettings *settings);

#endif
