/*
 * centres.c
 *	  The pages of the centres.
 */
#include "postgres.h"

#include "store/centres.h"
#include "store/page.h"

#define FLOATS_PER_PAGE (HNSWF_CONTENTS_SIZE / (int) sizeof(float))

static int
centre_floats(const HnswfMeta *meta)
{
	return hnswf_centre_floats(meta->metric, meta->dimensions);
}

int
hnswf_centre_count(const HnswfStore *store)
{
	int count = 1;

	if (store->meta.dimensions == 0)
		return 0;
	if (centre_floats(&store->meta) == 0)
		return 1;
	while (count < HNSWF_MAX_CENTRES && hnswf_centre_block(store, count) != 0)
		count++;
	return count;
}

int
hnswf_centre_pages(const HnswfMeta *meta)
{
	return (centre_floats(meta) + FLOATS_PER_PAGE - 1) / FLOATS_PER_PAGE;
}

static void
transfer_centre(HnswfStore *store, int number, const float *source,
				float *destination)
{
	BlockNumber first = hnswf_centre_block(store, number);
	int dimensions = centre_floats(&store->meta);

	for (int done = 0; done < dimensions; done += FLOATS_PER_PAGE)
	{
		HnswfPlace place = hnswf_contents_place(first + done / FLOATS_PER_PAGE,
												HNSWF_PAGE_CENTRE);
		Size size = sizeof(float) * Min(dimensions - done, FLOATS_PER_PAGE);

		if (source != NULL)
			hnswf_write(store, place, source + done, size);
		else
			hnswf_read(store, place, destination + done, size);
	}
}

float *
hnswf_read_centre(HnswfStore *store, int number)
{
	float *centre = palloc(sizeof(float) * centre_floats(&store->meta));

	transfer_centre(store, number, NULL, centre);
	return centre;
}

void
hnswf_write_centre(HnswfStore *store, int number, const float *centre)
{
	hnswf_new_pages(store, hnswf_centre_block(store, number),
					hnswf_centre_pages(&store->meta), HNSWF_PAGE_CENTRE);
	transfer_centre(store, number, centre, NULL);
}
