/*
 * batchread.c
 *	  Reading many blocks at once, and noticing when that pays.
 *
 * A block in the kernel's cache is fastest read when it is needed: advice or a
 * worker costs as much as the copy.  Only the time that reads take tells such
 * blocks from those on a device.  It decides how blocks are read, and never
 * what a search finds.
 */
#include "postgres.h"

#include "lib/qunique.h"
#include "miscadmin.h"
#include "utils/rel.h"

#include "base/batchread.h"
#include "base/compat.h"
#include "base/testhook.h"

#if HNSWF_ASYNCHRONOUS_READS
#include "storage/read_stream.h"
#endif

/* In seconds.  A copy takes a quarter of this, and the fastest device twice. */
#define SLOW_READ 25e-6

/*
 * Batches pay once this share of the last so many reads was slow.  One alone
 * may only have lost the processor.
 */
#define SLOW_SHARE 0.25
#define TIMED_READS 8

/* A batch must not evict its own first blocks before they are used. */
#define BUFFERS_PER_BLOCK 16
#define MIN_BLOCKS 16
#define MAX_BLOCKS 1024

static double slow_share;

static int
batch_limit(void)
{
	return Min(NBuffers / BUFFERS_PER_BLOCK, MAX_BLOCKS);
}

bool
hnswf_reads_are_slow(const HnswfReadTimer *timer)
{
	double reads = (double) (pgBufferUsage.shared_blks_read - timer->reads);
	instr_time elapsed;
	bool slow;

	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, timer->start);
	slow = INSTR_TIME_GET_DOUBLE(elapsed) > SLOW_READ * reads;
	slow_share += (slow - slow_share) / TIMED_READS;
	return effective_io_concurrency > 0 && batch_limit() >= MIN_BLOCKS &&
		   hnswf_test_slow_reads(slow_share >= SLOW_SHARE);
}

HnswfReadBatch *
hnswf_read_batch_create(Relation relation, MemoryContext context)
{
	int limit = batch_limit();
	HnswfReadBatch *batch = MemoryContextAlloc(
		context, sizeof(HnswfReadBatch) +
					 (sizeof(BlockNumber) + sizeof(Buffer)) * limit);
	BlockNumber *blocks = (BlockNumber *) (batch + 1);

	*batch = (HnswfReadBatch){.relation = relation,
							  .limit = limit,
							  .blocks = blocks,
							  .buffers = (Buffer *) (blocks + limit)};
	return batch;
}

static int
compare_blocks(const void *a, const void *b)
{
	BlockNumber first = *(const BlockNumber *) a;
	BlockNumber second = *(const BlockNumber *) b;

	return (first > second) - (first < second);
}

#if HNSWF_ASYNCHRONOUS_READS

typedef struct BlockCursor
{
	const BlockNumber *next;
	const BlockNumber *end;
} BlockCursor;

static BlockNumber
next_block(ReadStream *stream, void *arg, void *per_buffer_data)
{
	BlockCursor *cursor = arg;

	return cursor->next < cursor->end ? *cursor->next++ : InvalidBlockNumber;
}

static void
read_blocks(const HnswfReadBatch *batch, int n)
{
	BlockCursor cursor = {batch->blocks, batch->blocks + n};
	ReadStream *stream = read_stream_begin_relation(
		READ_STREAM_FULL | READ_STREAM_USE_BATCHING |
			(batch->ring ? READ_STREAM_MAINTENANCE : 0),
		batch->ring, batch->relation, MAIN_FORKNUM, next_block, &cursor, 0);

	for (int i = 0; i < n; i++)
	{
		CHECK_FOR_INTERRUPTS();
		batch->buffers[i] = read_stream_next_buffer(stream, NULL);
		ReleaseBuffer(batch->buffers[i]);
	}
	read_stream_end(stream);
}

#else

static void
read_blocks(const HnswfReadBatch *batch, int n)
{
	for (int i = 0; i < n; i++)
		batch->buffers[i] =
			PrefetchBuffer(batch->relation, MAIN_FORKNUM, batch->blocks[i])
				.recent_buffer;
}

#endif

/* In block order, adjacent ones become one read.  One alone gains nothing. */
int
hnswf_read_batch_run(HnswfReadBatch *batch)
{
	int n = batch->n;

	batch->n = 0;
	batch->runs++;
	qsort(batch->blocks, n, sizeof(BlockNumber), compare_blocks);
	n = (int) qunique(batch->blocks, n, sizeof(BlockNumber), compare_blocks);
	if (n < 2)
		return 0;
	read_blocks(batch, n);
	elog(DEBUG3, "hnswf read %d blocks together from %s", n,
		 RelationGetRelationName(batch->relation));
	return n;
}
