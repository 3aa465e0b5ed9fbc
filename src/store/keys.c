/*
 * keys.c
 *	  Reading the keys of a cell.
 */
#include "postgres.h"

#include "store/keys.h"

static inline const void *
read_bytes(HnswfKeyReader *reader, HnswfPlace place, Size size)
{
	return reader->locked ? hnswf_read_scratch(reader->store, place, size)
						  : hnswf_read_unlocked(reader->store, place, size);
}

const void *
hnswf_read_plane(void *arg, int plane)
{
	HnswfKeyReader *reader = arg;
	const HnswfLayout *layout = reader->store->layout;

	return read_bytes(reader, hnswf_plane_place(layout, reader->first, plane),
					  (Size) layout->plane_widths[plane] * HNSWF_MAX_SLOTS);
}

HnswfSlotMask
hnswf_read_live_slots(HnswfKeyReader *reader)
{
	return *(const HnswfSlotMask *) read_bytes(
		reader, hnswf_contents_place(reader->first, HNSWF_PAGE_KEYS),
		sizeof(HnswfSlotMask));
}

static void
prefetch_plane(const HnswfStore *store, uint32 cell, int plane, int slot, int n)
{
	int width = hnswf_meta(store)->plane_widths[plane];
	HnswfPlace place =
		hnswf_plane_place(store->layout, hnswf_cell_block(store, cell), plane);

	place.offset += slot * width;
	hnswf_prefetch(store, place, (Size) n * width);
}

void
hnswf_prefetch_cell_pages(const HnswfKeyReader *reader, uint32 cell)
{
	const HnswfStore *store = reader->store;

	hnswf_prefetch(
		store,
		hnswf_contents_place(hnswf_cell_block(store, cell), HNSWF_PAGE_KEYS),
		sizeof(HnswfSlotMask));
	if (reader->nplanes > 0)
		prefetch_plane(store, cell, reader->planes[0],
					   hnswf_cell_capacity(store, cell) - 1, 1);
}

void
hnswf_prefetch_cell_keys(const HnswfKeyReader *reader, uint32 cell)
{
	if (reader->nplanes > 0)
		prefetch_plane(reader->store, cell, reader->planes[0], 0,
					   hnswf_cell_capacity(reader->store, cell));
}

void
hnswf_prefetch_node_keys(const HnswfKeyReader *reader, HnswfNode node)
{
	for (int i = 0; i < reader->nplanes; i++)
		prefetch_plane(reader->store, hnswf_node_cell(node), reader->planes[i],
					   (int) hnswf_node_slot(node), 1);
}
