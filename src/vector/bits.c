/*
 * bits.c
 *	  Codes for bit strings.
 *
 * A code's data are the bits themselves, with element i in bit i % 8 of byte
 * i / 8, and "norm2" counts those that are set.  So an estimate is the Hamming
 * or the Jaccard distance, and has no error.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "vector/codec.h"
#include "vector/lanes.h"

static int
default_bits(int dimensions)
{
	return 1;
}

static void
prepare(HnswfCodec *codec, uint32 seed)
{
	codec->query_bytes = codec->bytes;
	codec->point = palloc(sizeof(float) * codec->dimensions);
	codec->space = palloc0(sizeof(int32) * BITS_PER_BYTE * codec->bytes);
	codec->query = hnswf_query_create(codec);
}

/* Returns how many bits are set. */
static int
pack(const HnswfCodec *codec, const float *vector, uint8 *data)
{
	int count = 0;

	memset(data, 0, codec->bytes);
	for (unsigned i = 0; i < codec->dimensions; i++)
	{
		int bit = vector[i] != 0;

		data[i / BITS_PER_BYTE] |= bit << i % BITS_PER_BYTE;
		count += bit;
	}
	return count;
}

static void
encode(const HnswfCodec *codec, int centre, const float *vector,
	   HnswfCode *code)
{
	int count = pack(codec, vector, code->data);

	*code = (HnswfCode){
		.scale = 1,
		.norm2 = (float) count,
		.fingerprint = (uint16) hash_bytes(code->data, codec->bytes),
	};
}

/* A comparison that holds is -1. */
static void
count_bits(const uint8 *data, int bytes, int32 *counts)
{
	for (int i = 0; i < bytes; i++, counts += BITS_PER_BYTE)
	{
		HnswfInt4 four[2];

		memcpy(four, counts, sizeof(four));
		four[0] -= (data[i] & (HnswfInt4){1, 2, 4, 8}) != 0;
		four[1] -= (data[i] & (HnswfInt4){16, 32, 64, 128}) != 0;
		memcpy(counts, four, sizeof(four));
	}
}

static int
count_above(const int32 *counts, int dimensions, int threshold)
{
	int above = 0;

	for (int i = 0; i < dimensions; i++)
		above += counts[i] > threshold;
	return above;
}

/* The least count that at most "wanted" exceed.  None exceeds n. */
static int
find_threshold(const int32 *counts, int dimensions, int n, int wanted)
{
	int low = 0;

	while (low < n)
	{
		int middle = (low + n) / 2;

		if (count_above(counts, dimensions, middle) <= wanted)
			n = middle;
		else
			low = middle + 1;
	}
	return low;
}

/*
 * Turns the counts of n strings' bits into their "mean": the commonest bits, as
 * many as the strings have on average.  A majority vote would leave none where
 * few are set, as in fingerprints.
 */
static void
keep_commonest(const int32 *counts, int dimensions, int n, float *vector)
{
	int64 total = 0;
	int wanted;
	int threshold;
	int ties;

	for (int i = 0; i < dimensions; i++)
		total += counts[i];
	wanted = (int) ((total + n / 2) / n);
	threshold = find_threshold(counts, dimensions, n, wanted);
	ties = wanted - count_above(counts, dimensions, threshold);
	for (int i = 0; i < dimensions; i++)
		vector[i] = (float) (counts[i] > threshold ||
							 (counts[i] == threshold && ties-- > 0));
}

/* The blend is the mean.  Until the last part, the vector holds counts. */
static void
blend(const HnswfCodec *codec, const HnswfCode *code, int part, int parts,
	  float *vector)
{
	int32 *counts = codec->space;

	for (int i = 0; i < codec->dimensions; i++)
		counts[i] = (int32) vector[i];
	count_bits(code->data, codec->bytes, counts);
	for (int i = 0; i < codec->dimensions; i++)
		vector[i] = (float) counts[i];
	if (part == parts - 1)
		keep_commonest(counts, codec->dimensions, parts, vector);
}

static float
mean_of(const HnswfCodec *codec, const HnswfCode *const *codes, int n,
		HnswfCode *mean)
{
	int32 *counts = codec->space;

	memset(counts, 0, sizeof(int32) * BITS_PER_BYTE * codec->bytes);
	for (int i = 0; i < n; i++)
		count_bits(codes[i]->data, codec->bytes, counts);
	keep_commonest(counts, codec->dimensions, n, codec->point);
	encode(codec, 0, codec->point, mean);
	return hnswf_measure_spread(codec, codes, n, mean);
}

static void
set_count(HnswfQuery *query, float count)
{
	query->euclidean = true;
	query->score = query->codec->metric == HNSWF_HAMMING
					   ? hnswf_kernels->hamming
					   : hnswf_kernels->jaccard;
	query->own.prepared.base = count;
}

static void
set_vector(HnswfQuery *query, const float *vector)
{
	set_count(query,
			  (float) pack(query->codec, vector, query->own.prepared.elements));
}

static void
set_code(HnswfQuery *query, const HnswfCode *code, bool euclidean)
{
	memcpy(query->own.prepared.elements, code->data, query->codec->bytes);
	set_count(query, code->norm2);
}

static float
margin(const HnswfQuery *query, const HnswfCode *code, float estimate,
	   HnswfMargin kind)
{
	return 0;
}

static float
likely_error(const HnswfQuery *query, const HnswfCode *code, float estimate)
{
	return 0;
}

/*
 * Jaccard's operator divides in doubles, and the kernel in floats; 1 is exact.
 */
static double
operator_bound(const HnswfQuery *query, float bound)
{
	return query->codec->metric == HNSWF_HAMMING || bound == 1
			   ? bound
			   : bound - 4 * HNSWF_ROUNDOFF;
}

static bool
is_unrelated(const HnswfQuery *query, const HnswfCode *code)
{
	float distance;

	hnswf_kernels->jaccard(&query->own.prepared, &code, 1, &distance);
	return distance == 1;
}

const HnswfCodeOps hnswf_bit_ops = {
	.max_dimensions = HNSWF_MAX_BIT_DIMENSIONS,
	.has_ties = true,
	.default_bits = default_bits,
	.prepare = prepare,
	.encode = encode,
	.blend = blend,
	.mean = mean_of,
	.set_vector = set_vector,
	.set_code = set_code,
	.margin = margin,
	.likely_error = likely_error,
	.operator_bound = operator_bound,
	.is_unrelated = is_unrelated,
};
