/*
 * recentre.c
 *	  Noticing that rows lie far from every centre, and adding one for them.
 *
 * A stored code never changes, so a centre helps only the rows that follow it.
 * Each insert therefore looks at the neighbors that it has found anyway, which
 * shows a new and distant group within its first few rows.  Lesser gains for a
 * large share of the rows show in a sample, which an insert takes now and then.
 */
#include "postgres.h"

#include <math.h>

#include "common/hashfn.h"

#include "am/recentre.h"
#include "store/centres.h"
#include "store/dimensions.h"
#include "store/slots.h"
#include "vector/centres.h"
#include "vector/sparse.h"

/*
 * The sum over a row's neighbors of the logarithms of their gains, beyond the
 * least, that makes a group.  The greater the gains, the fewer rows it takes.
 */
#define GROUP_EVIDENCE 16

/* One insert in so many samples so many slots, which is one slot for each. */
#define SAMPLE_SLOTS 256

/* The first rows of a table are often not like the rest. */
#define MIN_SAMPLED_ROWS 1000

/* For a report, and the share of its rows that a build must improve. */
#define REPORT_SLOTS 1024
#define IMPRECISE_SHARE 0.1

/*
 * A code's noise, as a share of the distance from the centre that a build would
 * give it.  Fresh 4-bit codes have 0.012, and this much doubles their error.
 */
#define IMPRECISE_NOISE 0.05

typedef struct Sample
{
	HnswfVectors vectors; /* decoded, if the codes have centres */
	HnswfCode *headers;
	double rows; /* that it stands for */
} Sample;

static bool
sample_has(const Sample *sample, const HnswfCode *code)
{
	for (int i = 0; i < sample->vectors.n; i++)
		if (sample->headers[i].fingerprint == code->fingerprint &&
			sample->headers[i].norm2 == code->norm2)
			return true;
	return false;
}

/* Copies count once: no error keeps them from being recognized. */
static Sample
sample_slots(HnswfStore *store, int slots, uint32 seed)
{
	const HnswfMeta *meta = hnswf_meta(store);
	int dimensions = hnswf_centre_floats(meta->metric, meta->dimensions);
	uint64 all = (uint64) hnswf_cell_count(store) * HNSWF_MAX_SLOTS;
	uint32 stride = all / slots + 1;
	HnswfCode *code = palloc(hnswf_code_bytes(store));
	Sample sample = {
		{dimensions, 0, palloc(sizeof(float) * dimensions * slots)},
		palloc(sizeof(HnswfCode) * slots)};

	for (uint32 i = 0; i < slots; i++)
	{
		HnswfNode node =
			hnswf_node(1, 0) + i * stride + murmurhash32(seed + i) % stride;

		CHECK_FOR_INTERRUPTS();
		if (!hnswf_node_exists(store, node) || !hnswf_node_is_live(store, node))
			continue;
		hnswf_read_code(store, node, code);
		if (sample_has(&sample, code))
			continue;
		memcpy(&sample.headers[sample.vectors.n], code, sizeof(HnswfCode));
		if (dimensions > 0)
			hnswf_decode(hnswf_store_codec(store), code,
						 hnswf_nth_vector(&sample.vectors, sample.vectors.n));
		sample.vectors.n++;
		sample.rows += stride;
	}
	return sample;
}

static float
least_gain(const HnswfStore *store)
{
	return hnswf_least_gain(hnswf_meta(store)->bits, hnswf_centre_count(store));
}

/* The row's neighbors, with their Euclidean distances whatever the metric. */
static void
measure_neighbors(const HnswfLinker *linker, HnswfBatch *batch)
{
	batch->n = Min(linker->neighbors.n, HNSWF_MAX_SLOTS);
	for (int i = 0; i < batch->n; i++)
	{
		batch->nodes[i] = hnswf_scored_node(linker->neighbors.items[i]);
		batch->estimates[i] = hnswf_scored_estimate(linker->neighbors.items[i]);
	}
	if (!hnswf_metric_is_euclidean(hnswf_meta(linker->store)->metric))
	{
		HnswfQuery *query =
			hnswf_query_create(hnswf_store_codec(linker->store));

		hnswf_query_set_code_euclidean(query, linker->code);
		hnswf_batch_prefetch(linker->store, batch);
		hnswf_batch_score(linker->store, query, batch);
	}
}

/* How far from their centres those neighbors are that lie beyond the radius. */
static float
usual_norm2(HnswfStore *store, const HnswfBatch *neighbors, float radius)
{
	float norms[HNSWF_MAX_SLOTS];
	int n = 0;

	for (int i = 0; i < neighbors->n; i++)
		if (neighbors->estimates[i] >= radius)
			norms[n++] = hnswf_unlocked_code(store, neighbors->nodes[i])->norm2;
	return n > 0 ? hnswf_median(norms, n) : INFINITY;
}

/*
 * Is the row one of a group that is far from every centre?  Near duplicates are
 * common and must not use up the centres, so a gain counts only as far as the
 * rows around the group have better codes already.
 */
static bool
propose_from_neighbors(const HnswfLinker *linker, float *centre)
{
	HnswfStore *store = linker->store;
	float radius = linker->code->norm2 / least_gain(store);
	HnswfBatch neighbors;
	HnswfNode group[HNSWF_MAX_SLOTS];
	int n = 0;
	double evidence = 0;
	float usual = 0;
	float spread;

	measure_neighbors(linker, &neighbors);
	for (int i = 0; i < neighbors.n && usual < radius; i++)
	{
		/* A code that its centre has blurred may seem near to any row. */
		if (neighbors.estimates[i] >= radius ||
			hnswf_code_centre(hnswf_unlocked_code(store, neighbors.nodes[i])) !=
				hnswf_code_centre(linker->code))
			continue;
		if (n == 0)
			usual = usual_norm2(store, &neighbors, radius);
		group[n++] = neighbors.nodes[i];
		evidence += logf(radius / Max(neighbors.estimates[i], usual));
	}
	if (!(evidence >= GROUP_EVIDENCE))
		return false;

	hnswf_decode(hnswf_store_codec(store),
				 hnswf_mean_of_nodes(store, group, n, &spread), centre);
	return true;
}

/* "centre" starts as the row's vector. */
static bool
propose_from_sample(const HnswfLinker *linker, float *centre)
{
	uint32 hash = murmurhash32(linker->code->fingerprint);
	Sample sample;

	if (hash % SAMPLE_SLOTS != 0)
		return false;
	sample = sample_slots(linker->store, SAMPLE_SLOTS, hash);
	return sample.rows >= MIN_SAMPLED_ROWS &&
		   hnswf_propose_centre(&sample.vectors,
								hnswf_store_codec(linker->store), centre);
}

bool
hnswf_add_centre_if_due(HnswfLinker *linker, const float *vector)
{
	const HnswfMeta *meta = hnswf_meta(linker->store);
	Size size =
		sizeof(float) * hnswf_centre_floats(meta->metric, meta->dimensions);
	HnswfVectors row = {meta->dimensions, 1, palloc(size)};
	float *mean = palloc(size);
	float distance;

	if (size == 0 || linker->copy != HNSWF_NO_NODE)
		return false;
	hnswf_normalize(meta->metric, meta->dimensions, vector, row.elements);
	memcpy(mean, row.elements, size);
	if (!propose_from_neighbors(linker, mean) &&
		!propose_from_sample(linker, mean))
		return false;

	/*
	 * The mean has the errors of the group's codes and of its own.  If those
	 * make up much of its distance from the row, the row is the better centre.
	 */
	distance = hnswf_least_distance(&row, mean);
	if (distance > 4 * hnswf_code_noise(linker->code) &&
		distance < linker->code->norm2)
		hnswf_add_centre(linker->store, mean);
	else
		hnswf_add_centre(linker->store, row.elements);
	return true;
}

/* A sparse vector's code has an error only if it lacks room for some terms. */
static bool
codes_lack_room(HnswfStore *store, const Sample *sample)
{
	int cut = 0;

	for (int i = 0; i < sample->vectors.n; i++)
		cut += sample->headers[i].error != 0;
	return cut > IMPRECISE_SHARE * sample->vectors.n &&
		   hnswf_meta(store)->terms < HNSWF_MAX_TERMS;
}

bool
hnswf_codes_are_imprecise(HnswfStore *store)
{
	Sample sample = sample_slots(store, REPORT_SLOTS, 0);
	float usual[HNSWF_MAX_CENTRES];
	HnswfVectors centres;
	int imprecise = 0;

	if (sample.rows < MIN_SAMPLED_ROWS)
		return false;
	if (sample.vectors.dimensions == 0)
		return codes_lack_room(store, &sample);
	centres =
		hnswf_choose_centres(&sample.vectors, hnswf_meta(store)->bits, usual);
	for (int i = 0; i < sample.vectors.n; i++)
	{
		float noise = hnswf_code_noise(&sample.headers[i]);
		float distance = hnswf_least_distance(
			&centres, hnswf_nth_vector(&sample.vectors, i));

		/* No centre helps a vector that is too long for any code. */
		imprecise += isfinite(noise) && noise > IMPRECISE_NOISE * distance;
	}
	return imprecise > IMPRECISE_SHARE * sample.vectors.n;
}
