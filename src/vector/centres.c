/*
 * centres.c
 *	  Choosing centres for a sample of vectors.
 *
 * A candidate starts at one vector, and moves a few times to the mean of those
 * that it would serve, as in k-means with the other centres held still.  Means
 * leave out vectors of another scale, and gains are medians, so that a few odd
 * vectors decide nothing.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "base/scored.h"
#include "vector/centres.h"
#include "vector/codec.h"

#define MOVES 3

/* Fewer vectors of a sample may be alike by chance. */
#define MIN_MEMBERS 8

/* A group that has one in so many of the vectors gets a start among them. */
#define EVEN_STARTS 32

typedef struct Chooser
{
	const HnswfVectors *sample;
	int bits;
	int ncentres;
	double *sum;

	/* For each vector */
	float *served;	  /* its distance from the nearest centre so far */
	float *distances; /* from the candidate */
	float *values;	  /* work space */

	/* The vectors that the candidate would serve */
	int *members;
	int nmembers;
	float usual_distance;
} Chooser;

#define ST_SORT sort_floats
#define ST_ELEMENT_TYPE float
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

#define ST_SORT sort_descending
#define ST_ELEMENT_TYPE HnswfScored
#define ST_COMPARE(a, b) ((*(a) < *(b)) - (*(a) > *(b)))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/*
 * Any loss of precision costs 4-bit codes more heap reads, even the gain of 2
 * that a mean has over a row.  Wider codes have precision to spare.  The fewer
 * centres are left, the more one must gain, so that some stay for great needs.
 */
float
hnswf_least_gain(int bits, int ncentres)
{
	float gain = bits == 4 ? 1.5F : bits == 8 ? 16 : 10000;
	float left = 1 - (float) ncentres / HNSWF_MAX_CENTRES;

	return left > 0 ? gain / (left * left) : INFINITY;
}

float
hnswf_median(float *values, int n)
{
	sort_floats(values, n);
	return values[n / 2];
}

float
hnswf_least_distance(const HnswfVectors *others, const float *vector)
{
	float least = INFINITY;

	for (int i = 0; i < others->n; i++)
		least = fminf(least, hnswf_kernels->squared_distance(
								 vector, hnswf_nth_vector(others, i),
								 others->dimensions));
	return least;
}

float
hnswf_code_noise(const HnswfCode *code)
{
	double error =
		hnswf_code_error(code) + HNSWF_ROTATION_ERROR * sqrtf(code->norm2);

	return (float) (error * error);
}

static Chooser
create_chooser(const HnswfVectors *sample, int bits)
{
	return (Chooser){
		.sample = sample,
		.bits = bits,
		.sum = palloc(sample->dimensions * sizeof(double)),
		.served = palloc(sample->n * sizeof(float)),
		.distances = palloc(sample->n * sizeof(float)),
		.values = palloc(sample->n * sizeof(float)),
		.members = palloc(sample->n * sizeof(int)),
	};
}

static void
find_members(Chooser *chooser, const float *candidate)
{
	const HnswfVectors *sample = chooser->sample;
	float *distances = chooser->distances;
	int nearer = 0;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < sample->n; i++)
	{
		distances[i] = hnswf_kernels->squared_distance(
			candidate, hnswf_nth_vector(sample, i), sample->dimensions);
		if (chooser->ncentres == 0 || distances[i] < chooser->served[i])
		{
			chooser->values[nearer] = distances[i];
			chooser->members[nearer++] = i;
		}
	}

	chooser->nmembers = 0;
	if (nearer > 0)
		chooser->usual_distance = hnswf_median(chooser->values, nearer);
	for (int i = 0; i < nearer; i++)
		if (distances[chooser->members[i]] <=
			HNSWF_OTHER_SCALE * chooser->usual_distance)
			chooser->members[chooser->nmembers++] = chooser->members[i];
}

static void
move_to_mean(Chooser *chooser, float *candidate)
{
	int dimensions = chooser->sample->dimensions;
	double *sum = chooser->sum;

	memset(sum, 0, dimensions * sizeof(double));
	for (int member = 0; member < chooser->nmembers; member++)
	{
		const float *vector =
			hnswf_nth_vector(chooser->sample, chooser->members[member]);

		for (int i = 0; i < dimensions; i++)
			sum[i] += vector[i];
	}
	for (int i = 0; i < dimensions; i++)
		candidate[i] = (float) (sum[i] / chooser->nmembers);
}

/* Gives up, and returns false, once it has fewer members than that. */
static bool
fit_candidate(Chooser *chooser, float *candidate, int min_members)
{
	find_members(chooser, candidate);
	for (int move = 0; move < MOVES && chooser->nmembers >= min_members; move++)
	{
		move_to_mean(chooser, candidate);
		find_members(chooser, candidate);
	}
	return chooser->nmembers >= min_members;
}

/*
 * Any cluster would gain something from a centre of its own, so the smaller its
 * share of the vectors, the more it must: twice as much for an eighth.
 */
static bool
candidate_pays(Chooser *chooser, float *candidate)
{
	float share;

	if (!fit_candidate(chooser, candidate, MIN_MEMBERS))
		return false;
	for (int i = 0; i < chooser->nmembers; i++)
		chooser->values[i] = chooser->served[chooser->members[i]];
	share = (float) chooser->nmembers / (float) chooser->sample->n;
	return hnswf_median(chooser->values, chooser->nmembers) * cbrtf(share) >
		   hnswf_least_gain(chooser->bits, chooser->ncentres) *
			   chooser->usual_distance;
}

bool
hnswf_propose_centre(const HnswfVectors *sample, const HnswfCodec *codec,
					 float *centre)
{
	Chooser chooser = create_chooser(sample, codec->bits);

	chooser.ncentres = codec->ncentres;
	for (int i = 0; i < sample->n; i++)
		hnswf_nearest_centre(codec, hnswf_nth_vector(sample, i),
							 &chooser.served[i]);
	return candidate_pays(&chooser, centre);
}

static void
accept_candidate(Chooser *chooser, float *usual_distances)
{
	for (int i = 0; i < chooser->sample->n; i++)
		if (chooser->ncentres == 0 ||
			chooser->distances[i] < chooser->served[i])
			chooser->served[i] = chooser->distances[i];
	usual_distances[chooser->ncentres++] = chooser->usual_distance;
}

/* The farthest vectors come first, and the more of them are tried. */
static void
choose_later_centres(Chooser *chooser, HnswfVectors *centres,
					 float *usual_distances)
{
	const HnswfVectors *sample = chooser->sample;
	HnswfScored *starts = palloc(sample->n * sizeof(HnswfScored));
	bool *tried = palloc0(sample->n * sizeof(bool));

	for (int i = 0; i < sample->n; i++)
		starts[i] = hnswf_scored(chooser->served[i], i);
	sort_descending(starts, sample->n);

	for (int rank = 0;
		 rank < sample->n && chooser->ncentres < HNSWF_MAX_CENTRES;
		 rank += 1 + Min(rank / 2, sample->n / EVEN_STARTS))
	{
		int start = (int) hnswf_scored_node(starts[rank]);
		float *candidate = hnswf_nth_vector(centres, chooser->ncentres);

		if (tried[start])
			continue;
		memcpy(candidate, hnswf_nth_vector(sample, start),
			   sample->dimensions * sizeof(float));
		if (candidate_pays(chooser, candidate))
			accept_candidate(chooser, usual_distances);
		for (int i = 0; i < chooser->nmembers; i++)
			tried[chooser->members[i]] = true;
	}
}

HnswfVectors
hnswf_choose_centres(const HnswfVectors *sample, int bits,
					 float *usual_distances)
{
	Chooser chooser = create_chooser(sample, bits);
	Size size = sample->dimensions * sizeof(float);
	HnswfVectors centres = {sample->dimensions, 0,
							palloc(HNSWF_MAX_CENTRES * size)};

	memcpy(centres.elements, hnswf_nth_vector(sample, sample->n / 2), size);
	fit_candidate(&chooser, centres.elements, 1);
	accept_candidate(&chooser, usual_distances);

	choose_later_centres(&chooser, &centres, usual_distances);
	centres.n = chooser.ncentres;
	return centres;
}
