/*
 * page.c
 *	  Locked access to pages, and WAL.
 */
#include "postgres.h"

#include "base/testhook.h"
#include "store/buffermap.h"
#include "store/page.h"

#define NEXT_OFFSET (HNSWF_LABEL_OFFSET + offsetof(HnswfPageLabel, next))

void
hnswf_report_corruption(Relation index, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_INDEX_CORRUPTED),
			errmsg("index \"%s\" is corrupted", RelationGetRelationName(index)),
			errdetail_internal("%s", detail), errhint("Please REINDEX it."));
}

void
hnswf_corrupted(const HnswfStore *store, BlockNumber block, const char *problem)
{
	hnswf_report_corruption(store->index,
							psprintf("Block %u %s.", block, problem));
}

static HnswfPageLabel *
page_label(Page page)
{
	return (HnswfPageLabel *) (page + HNSWF_LABEL_OFFSET);
}

Buffer
hnswf_lock_page(HnswfStore *store, BlockNumber block, HnswfPageKind kind,
				int mode)
{
	Buffer buffer;
	Page page;
	PageHeader header;

	if (block != HNSWF_META_BLOCK && block >= store->meta.next_block)
		hnswf_corrupted(store, block, "is referenced but does not exist");

	buffer = hnswf_pin_page(store, block);
	LockBuffer(buffer, mode);
	page = BufferGetPage(buffer);
	header = (PageHeader) page;
	if (page_label(page)->kind != kind ||
		header->pd_lower < HNSWF_CONTENTS_OFFSET || header->pd_upper != BLCKSZ)
	{
		hnswf_buffer_map_forget(store, block);
		hnswf_corrupted(store, block, "is not the expected kind of page");
	}
	return buffer;
}

void
hnswf_read(HnswfStore *store, HnswfPlace place, void *data, Size size)
{
	Buffer buffer =
		hnswf_lock_page(store, place.block, place.kind, BUFFER_LOCK_SHARE);

	memcpy(data, BufferGetPage(buffer) + place.offset, size);
	UnlockReleaseBuffer(buffer);
}

void
hnswf_write(HnswfStore *store, HnswfPlace place, const void *data, Size size)
{
	Buffer buffer =
		hnswf_lock_page(store, place.block, place.kind, BUFFER_LOCK_EXCLUSIVE);

	hnswf_write_locked(store, buffer, place.offset, data, size);
	UnlockReleaseBuffer(buffer);
}

/* Blocks are allocated in order, so a pointer that leads back is a loop. */
BlockNumber
hnswf_next_block(HnswfStore *store, BlockNumber block, HnswfPageKind kind)
{
	BlockNumber next;

	hnswf_read(store, hnswf_place(block, NEXT_OFFSET, kind), &next,
			   sizeof(next));
	if (next != 0 && next <= block)
		hnswf_corrupted(store, block, "points back to an earlier block");
	return next;
}

void
hnswf_set_next_block(HnswfStore *store, BlockNumber block, HnswfPageKind kind,
					 BlockNumber next)
{
	hnswf_write(store, hnswf_place(block, NEXT_OFFSET, kind), &next,
				sizeof(next));
}

static HnswfEdit
begin_edit(const HnswfStore *store, Buffer buffer, int flags)
{
	HnswfEdit edit = {buffer, BufferGetPage(buffer), NULL};

	Assert(hnswf_holds_exclusively(buffer));
	if (store->logged)
	{
		hnswf_test_point("wal");
		edit.record = GenericXLogStart(store->index);
		edit.page = GenericXLogRegisterBuffer(edit.record, buffer, flags);
	}
	return edit;
}

HnswfEdit
hnswf_edit_begin(const HnswfStore *store, Buffer buffer)
{
	return begin_edit(store, buffer, 0);
}

void
hnswf_edit_put(HnswfEdit *edit, Size offset, const void *data, Size size)
{
	PageHeader header = (PageHeader) edit->page;

	Assert(offset + size <= BLCKSZ);
	memcpy(edit->page + offset, data, size);

	/* WAL treats whatever lies beyond pd_lower as zeros. */
	header->pd_lower = Max(header->pd_lower, offset + size);
}

void
hnswf_edit_end(HnswfEdit *edit)
{
	if (edit->record != NULL)
		GenericXLogFinish(edit->record);
	else
		MarkBufferDirty(edit->buffer);
}

void
hnswf_write_locked(const HnswfStore *store, Buffer buffer, Size offset,
				   const void *data, Size size)
{
	HnswfEdit edit = hnswf_edit_begin(store, buffer);

	hnswf_edit_put(&edit, offset, data, size);
	hnswf_edit_end(&edit);
}

void
hnswf_page_init(Page page, HnswfPageKind kind)
{
	PageInit(page, BLCKSZ, 0);
	page_label(page)->kind = kind;
	((PageHeader) page)->pd_lower = HNSWF_CONTENTS_OFFSET;
}

/*
 * The growth lock makes this the only process that extends the file.  An error
 * or a crash may have left it longer than the metapage says.
 */
void
hnswf_new_pages(HnswfStore *store, BlockNumber first, int count,
				HnswfPageKind kind)
{
	BlockNumber length = RelationGetNumberOfBlocks(store->index);

	Assert(store->holds_growth_lock);
	if (first > length)
		hnswf_corrupted(store, length, "is missing from the file");

	for (BlockNumber block = first; block < first + count; block++)
	{
		Buffer buffer = ReadBufferExtended(store->index, MAIN_FORKNUM,
										   block < length ? block : P_NEW,
										   RBM_ZERO_AND_LOCK, NULL);
		HnswfEdit edit = begin_edit(store, buffer, GENERIC_XLOG_FULL_IMAGE);

		Assert(BufferGetBlockNumber(buffer) == block);
		hnswf_page_init(edit.page, kind);
		hnswf_edit_end(&edit);
		UnlockReleaseBuffer(buffer);
	}
}
