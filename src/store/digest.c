/*
 * digest.c
 *	  What the directory says about the keys in each cell.
 *
 * Where a filter's matches are clustered, most cells have none.  Digests let a
 * sweep pass over those without touching their pages.  They lie plane by plane,
 * apart from the centroids, so that other searches do not pay for them.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "store/digest.h"
#include "store/unlocked.h"

static HnswfPlace
digest_place(const HnswfStore *store, uint32 cell, int plane)
{
	Size per_page = store->layout->entries_per_page;
	Size position = plane * per_page + (cell - 1) % per_page;

	return hnswf_place(hnswf_entry_place(store, cell).block,
					   HNSWF_CONTENTS_OFFSET + position * sizeof(HnswfDigest),
					   HNSWF_PAGE_DIRECTORY);
}

static Buffer
lock_digests(HnswfStore *store, uint32 cell, int mode)
{
	return hnswf_lock_page(store, hnswf_entry_place(store, cell).block,
						   HNSWF_PAGE_DIRECTORY, mode);
}

static void
read_digests(HnswfStore *store, uint32 cell, HnswfDigest *digests)
{
	Buffer buffer = lock_digests(store, cell, BUFFER_LOCK_SHARE);

	for (int plane = 0; plane < store->layout->ndigests; plane++)
		memcpy(&digests[plane],
			   BufferGetPage(buffer) + digest_place(store, cell, plane).offset,
			   sizeof(HnswfDigest));
	UnlockReleaseBuffer(buffer);
}

static void
change_digests(HnswfStore *store, uint32 cell, const HnswfDigest *before,
			   const HnswfDigest *after)
{
	int n = store->layout->ndigests;
	Buffer buffer;
	HnswfEdit edit;

	if (memcmp(before, after, n * sizeof(HnswfDigest)) == 0)
		return;

	buffer = lock_digests(store, cell, BUFFER_LOCK_EXCLUSIVE);
	edit = hnswf_edit_begin(store, buffer);
	for (int plane = 0; plane < n; plane++)
		hnswf_edit_put(&edit, digest_place(store, cell, plane).offset,
					   &after[plane], sizeof(HnswfDigest));
	hnswf_edit_end(&edit);
	UnlockReleaseBuffer(buffer);
}

void
hnswf_digest_row(HnswfStore *store, uint32 cell, const uint64 *keys)
{
	HnswfDigest before[HNSWF_MAX_PLANES];
	HnswfDigest after[HNSWF_MAX_PLANES];

	if (store->layout->ndigests == 0)
		return;
	read_digests(store, cell, before);
	for (int plane = 0; plane < store->layout->ndigests; plane++)
		after[plane] = before[plane] | hnswf_key_digest(keys[plane]);
	change_digests(store, cell, before, after);
}

void
hnswf_set_digests(HnswfStore *store, uint32 cell, const HnswfDigest *digests)
{
	HnswfDigest before[HNSWF_MAX_PLANES];

	read_digests(store, cell, before);
	change_digests(store, cell, before, digests);
}

void
hnswf_exclude_cells(HnswfStore *store, int plane, HnswfDigest wanted,
					float *ranks)
{
	uint32 ncells = store->meta.ncells;
	uint32 per_page = store->layout->entries_per_page;

	for (uint32 done = 0; done < ncells; done += per_page)
	{
		uint32 n = Min(per_page, ncells - done);
		const HnswfDigest *digests =
			hnswf_read_unlocked(store, digest_place(store, done + 1, plane),
								n * sizeof(HnswfDigest));

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < n; i++)
			ranks[done + i] += (digests[i] & wanted) != 0 ? 0 : NAN;
	}
}
