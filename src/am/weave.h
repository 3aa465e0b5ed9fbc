/*
 * weave.h
 *	  Linking all the nodes of a new index, as jobs that processes can share.
 */
#ifndef HNSWF_WEAVE_H
#define HNSWF_WEAVE_H

#include "port/atomics.h"

#include "store/codecache.h"

/* May live in shared memory. */
typedef struct HnswfWeave
{
	Size memory; /* for each process */
	pg_atomic_uint32 next_job;
	pg_atomic_uint64 linked;

	/* The leader's handle on a copy of the codes, if any, and its name. */
	File codes;
	char codes_path[MAXPGPATH];
} HnswfWeave;

/* Also sets the entry point, which then stays as it is. */
extern void hnswf_weave_init(HnswfWeave *weave, HnswfStore *store,
							 int processes);

/* Does jobs until none is left to start. */
extern void hnswf_weave(HnswfWeave *weave, HnswfStore *store);

/* For the leader, once all processes are done. */
extern void hnswf_weave_end(HnswfWeave *weave);

#endif
