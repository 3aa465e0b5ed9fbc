/*
 * linkall.h
 *	  Linking all the nodes of a new index, as jobs that processes can share.
 */
#ifndef HNSWF_LINKALL_H
#define HNSWF_LINKALL_H

#include "port/atomics.h"

#include "build/codecache.h"

/* May live in shared memory. */
typedef struct HnswfLinkJobs
{
	Size memory; /* for each process */
	pg_atomic_uint32 next_job;
	pg_atomic_uint64 linked;

	/* The leader's handle on a copy of the codes, if any, and its name. */
	File codes;
	char codes_path[MAXPGPATH];
} HnswfLinkJobs;

/* Also sets the entry point, which then stays as it is. */
extern void hnswf_link_jobs_init(HnswfLinkJobs *jobs, HnswfStore *store,
								 int processes);

/* Does jobs until none is left to start. */
extern void hnswf_run_link_jobs(HnswfLinkJobs *jobs, HnswfStore *store);

/* For the leader, once all processes are done. */
extern void hnswf_link_jobs_end(HnswfLinkJobs *jobs);

#endif
