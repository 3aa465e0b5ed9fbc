/*
 * linkall.c
 *	  Linking all the nodes of a new index, as jobs that processes can share.
 *
 * Going cell by cell keeps the pages in use few, in the CPU's cache as in
 * shared buffers.  But a graph grown strictly in that order would lack long
 * links, so it is done in rounds, each over a denser sample of all the cells.
 */
#include "postgres.h"

#include <fcntl.h>

#include "commands/progress.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/hsearch.h"

#include "build/linkall.h"
#include "graph/link.h"
#include "store/meta.h"
#include "store/slots.h"

/* A round takes the nodes whose numbers end in at least so many zero bits. */
static const int round_bits[] = {12, 8, 4, 0};

#define CELLS_PER_JOB 8

/* The values of a linked column are shared out among this many jobs. */
#define JOBS_PER_COLUMN 16

/* The node of some value that was linked last, and so is probably near. */
typedef struct LastNode
{
	uint64 key;
	HnswfNode node;
} LastNode;

void
hnswf_link_jobs_init(HnswfLinkJobs *jobs, HnswfStore *store, int processes)
{
	uint32 cell = 1;

	jobs->memory = (Size) maintenance_work_mem * 1024 / processes;
	pg_atomic_init_u32(&jobs->next_job, 0);
	pg_atomic_init_u64(&jobs->linked, 0);

	/* Every cell of a new index has a row in its first slot. */
	while (cell << HNSWF_LEVEL_BITS <= hnswf_cell_count(store))
		cell <<= HNSWF_LEVEL_BITS;
	hnswf_swap_entry(store, HNSWF_NO_NODE, hnswf_node(cell, 0));

	jobs->codes = hnswf_spill_codes(store, jobs->memory);
	if (jobs->codes != HNSWF_NO_FILE)
		strlcpy(jobs->codes_path, FilePathName(jobs->codes), MAXPGPATH);
}

static int
nodes_of_round(HnswfStore *store, uint32 cell, int round, HnswfNode *nodes)
{
	int live = hnswf_live_nodes(store, cell, nodes);
	int n = 0;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < live; i++)
	{
		int zeros = pg_rightmost_one_pos32(nodes[i]);

		if (zeros >= round_bits[round] &&
			(round == 0 || zeros < round_bits[round - 1]))
			nodes[n++] = nodes[i];
	}
	return n;
}

static void
report_progress(HnswfLinkJobs *jobs, int n)
{
	pgstat_progress_update_param(
		PROGRESS_CREATEIDX_TUPLES_DONE,
		(int64) pg_atomic_add_fetch_u64(&jobs->linked, n));
}

static void
link_cell(HnswfLinkJobs *jobs, HnswfLinker *linker, uint32 cell, int round)
{
	HnswfNode nodes[HNSWF_MAX_SLOTS];
	int n = nodes_of_round(linker->store, cell, round, nodes);

	for (int i = 0; i < n; i++)
	{
		if (nodes[i] == hnswf_meta(linker->store)->entry)
			continue;
		hnswf_linker_take_node(linker, nodes[i]);

		/*
		 * Once the upper layers exist, start from the cell's previous node,
		 * with no descent.
		 */
		if (i > 0 && hnswf_node_level(nodes[i]) == 0)
			hnswf_find_neighbors_near(linker, nodes[i - 1]);
		else
			hnswf_find_neighbors(linker, 0);
		hnswf_link_node(linker);
	}
	report_progress(jobs, n);
}

static void
link_in_subgraph(HnswfLinker *linker, HTAB *last_nodes, int column, uint64 key,
				 HnswfNode node)
{
	bool found;
	LastNode *last = hash_search(last_nodes, &key, HASH_ENTER, &found);

	if (found)
	{
		HnswfLinks seeds;

		seeds.n = 1;
		seeds.nodes[0] = last->node;
		hnswf_linker_take_node(linker, node);
		hnswf_link_in_subgraph(linker, column, key, &seeds);
	}
	last->node = node;
}

/*
 * One process links all the nodes of a value, so that they form one connected
 * graph.
 */
static void
link_values(HnswfLinkJobs *jobs, HnswfLinker *linker, int column, uint32 share)
{
	HnswfStore *store = linker->store;
	HASHCTL control = {.keysize = sizeof(uint64),
					   .entrysize = sizeof(LastNode),
					   .hcxt = CurrentMemoryContext};
	HTAB *last_nodes = hash_create("hnswf linked values", 256, &control,
								   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	for (int round = 0; round < lengthof(round_bits); round++)
		for (uint32 cell = 1; cell <= hnswf_cell_count(store); cell++)
		{
			HnswfNode nodes[HNSWF_MAX_SLOTS];
			int n = nodes_of_round(store, cell, round, nodes);
			int linked = 0;

			for (int i = 0; i < n; i++)
			{
				uint64 key = hnswf_node_key(
					store, nodes[i], hnswf_meta(store)->linked_planes[column]);

				if (murmurhash32((uint32) (key ^ key >> 32)) %
						JOBS_PER_COLUMN !=
					share)
					continue;
				link_in_subgraph(linker, last_nodes, column, key, nodes[i]);
				linked++;
			}
			report_progress(jobs, linked);
		}
	hash_destroy(last_nodes);
}

static void
take_jobs(HnswfLinkJobs *jobs, HnswfLinker *linker)
{
	HnswfStore *store = linker->store;
	uint32 ncells = hnswf_cell_count(store);
	uint32 jobs_per_round = (ncells + CELLS_PER_JOB - 1) / CELLS_PER_JOB;
	uint32 value_jobs = hnswf_meta(store)->nlinked * JOBS_PER_COLUMN;
	uint32 job;

	/* The long jobs go first, so that the short ones can even out the end. */
	while ((job = pg_atomic_fetch_add_u32(&jobs->next_job, 1)) < value_jobs)
		link_values(jobs, linker, (int) (job / JOBS_PER_COLUMN),
					job % JOBS_PER_COLUMN);

	for (; (job -= value_jobs) < jobs_per_round * lengthof(round_bits);
		 job = pg_atomic_fetch_add_u32(&jobs->next_job, 1))
	{
		uint32 first = job % jobs_per_round * CELLS_PER_JOB + 1;

		for (uint32 cell = first;
			 cell < first + CELLS_PER_JOB && cell <= ncells; cell++)
			link_cell(jobs, linker, cell, (int) (job / jobs_per_round));
	}
}

static File
open_codes(const HnswfLinkJobs *jobs)
{
	File file;

	if (jobs->codes == HNSWF_NO_FILE)
		return HNSWF_NO_FILE;
	file = PathNameOpenTemporaryFile(jobs->codes_path, O_RDONLY);
	if (file < 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not open file \"%s\": %m", jobs->codes_path));
	return file;
}

void
hnswf_run_link_jobs(HnswfLinkJobs *jobs, HnswfStore *store)
{
	HnswfCodeCache *cache = NULL;
	HnswfLinker *linker = hnswf_linker_create(store);

	linker->all_live = true;
	if (hnswf_cold_share(store) > 0)
		cache = hnswf_code_cache_start(store, jobs->memory, open_codes(jobs));
	take_jobs(jobs, linker);
	if (cache != NULL)
		hnswf_code_cache_end(cache);
}

void
hnswf_link_jobs_end(HnswfLinkJobs *jobs)
{
	if (jobs->codes != HNSWF_NO_FILE)
		FileClose(jobs->codes);
}
