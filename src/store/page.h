/*
 * page.h
 *	  Locked access to pages, and WAL.
 */
#ifndef HNSWF_PAGE_H
#define HNSWF_PAGE_H

#include "access/generic_xlog.h"
#include "storage/bufmgr.h"

#include "base/compat.h"
#include "store/store.h"

/* A change to one page; it becomes one WAL record. */
typedef struct HnswfEdit
{
	Buffer buffer;
	Page page;
	GenericXLogState *record;
} HnswfEdit;

hnswf_noreturn extern void hnswf_report_corruption(Relation index,
												   const char *detail);

/* "problem" completes the sentence "Block 7 ...". */
hnswf_noreturn extern void hnswf_corrupted(const HnswfStore *store,
										   BlockNumber block,
										   const char *problem);

/* Raises an error unless the page exists and is of that kind. */
extern Buffer hnswf_lock_page(HnswfStore *store, BlockNumber block,
							  HnswfPageKind kind, int mode);

/* These lock the page for just as long as they need it. */
extern void hnswf_read(HnswfStore *store, HnswfPlace place, void *data,
					   Size size);
extern void hnswf_write(HnswfStore *store, HnswfPlace place, const void *data,
						Size size);
extern BlockNumber hnswf_next_block(HnswfStore *store, BlockNumber block,
									HnswfPageKind kind);
extern void hnswf_set_next_block(HnswfStore *store, BlockNumber block,
								 HnswfPageKind kind, BlockNumber next);

/* The caller holds the buffer exclusively from beginning to end. */
extern HnswfEdit hnswf_edit_begin(const HnswfStore *store, Buffer buffer);
extern void hnswf_edit_put(HnswfEdit *edit, Size offset, const void *data,
						   Size size);
extern void hnswf_edit_end(HnswfEdit *edit);

/* A whole edit of one range of a buffer that the caller holds exclusively. */
extern void hnswf_write_locked(const HnswfStore *store, Buffer buffer,
							   Size offset, const void *data, Size size);

extern void hnswf_page_init(Page page, HnswfPageKind kind);

/* Makes empty pages of unpublished blocks, extending the file as needed. */
extern void hnswf_new_pages(HnswfStore *store, BlockNumber first, int count,
							HnswfPageKind kind);

/* For assertions.  A temporary index has no locks to check. */
static inline bool
hnswf_holds_exclusively(Buffer buffer)
{
	return BufferIsLocal(buffer) ||
		   LWLockHeldByMeInMode(
			   BufferDescriptorGetContentLock(GetBufferDescriptor(buffer - 1)),
			   LW_EXCLUSIVE);
}

static inline const void *
hnswf_page_contents(Buffer buffer)
{
	return BufferGetPage(buffer) + HNSWF_CONTENTS_OFFSET;
}

#endif
