/*
 * batchread.h
 *	  Reading many blocks at once, and noticing when that pays.
 */
#ifndef HNSWF_BATCHREAD_H
#define HNSWF_BATCHREAD_H

#include "executor/instrument.h"
#include "storage/bufmgr.h"

/* Blocks of one relation that are likely to be needed soon. */
typedef struct HnswfReadBatch
{
	Relation relation;
	BufferAccessStrategy ring; /* or NULL */
	int n;
	int limit;
	int runs;
	BlockNumber *blocks;
	Buffer *buffers; /* not pinned, and InvalidBuffer if not known */
} HnswfReadBatch;

/* One chunk. */
extern HnswfReadBatch *hnswf_read_batch_create(Relation relation,
											   MemoryContext context);

/* The block must exist.  A full batch ignores it. */
static inline void
hnswf_read_batch_add(HnswfReadBatch *batch, BlockNumber block)
{
	if (batch->n < batch->limit &&
		(batch->n == 0 || batch->blocks[batch->n - 1] != block))
		batch->blocks[batch->n++] = block;
}

/*
 * Reads the blocks together, or has the kernel do so, and empties the batch.
 * Returns how many of "blocks" and "buffers" now describe the result.
 */
extern int hnswf_read_batch_run(HnswfReadBatch *batch);

/* Goes around code that may read blocks one by one. */
typedef struct HnswfReadTimer
{
	int64 reads;
	instr_time start;
} HnswfReadTimer;

static inline HnswfReadTimer
hnswf_start_read_timer(void)
{
	HnswfReadTimer timer = {pgBufferUsage.shared_blks_read};

	INSTR_TIME_SET_CURRENT(timer.start);
	return timer;
}

extern bool hnswf_reads_are_slow(const HnswfReadTimer *timer);

/* Was a block read since the start, and do such reads wait for a device? */
static inline bool
hnswf_waited_for_device(const HnswfReadTimer *timer)
{
	return unlikely(pgBufferUsage.shared_blks_read != timer->reads) &&
		   hnswf_reads_are_slow(timer);
}

#endif
