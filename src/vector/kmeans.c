/*
 * kmeans.c
 *	  Euclidean clustering of codes, into clusters of bounded size.
 *
 * This is Lloyd's algorithm with a penalty on each cluster, which a row adds to
 * its distance.  A cluster that is too full raises its penalty until
 * the rows with the least to lose go to their second choice.  That may fill a
 * neighbor, which raises its own; so a surplus spreads outward in short moves,
 * and few rows are left to be sent to whichever cluster still has room.
 */
#include "postgres.h"

#include <float.h>

#include "common/pg_prng.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/scored.h"
#include "vector/kmeans.h"

/* Passes over all rows; the first has poor centroids, and sets no penalties. */
#define PASSES 5

/* Times that penalties are raised in a pass, and in the last one. */
#define ROUNDS 4
#define LAST_ROUNDS 8

/* The share of a penalty that outlasts a move of the centroids. */
#define PENALTY_MEMORY 0.8f

/* Clusters that a row chooses among while penalties change. */
#define SHORTLIST 4

/* After the first pass, a row is measured against so many clusters only. */
#define VICINITY 32

typedef struct Shortlist
{
	int clusters[SHORTLIST];
	float distances[SHORTLIST];
} Shortlist;

typedef struct Vicinity
{
	int clusters[VICINITY];
	const HnswfCode *centroids[VICINITY];
} Vicinity;

typedef struct Member
{
	float regret; /* how much worse its second choice is */
	int row;
} Member;

typedef struct Clustering
{
	const HnswfCodec *codec;
	const HnswfCode *const *codes;
	int n;
	int k;
	int capacity;
	int code_size;
	HnswfQuery *query;

	/* For each cluster */
	char *centroids;
	float *penalties;
	float *distances; /* from the row last measured */
	int *sizes;
	int *starts; /* in "members" */
	Vicinity *vicinities;

	/* For each row */
	int *cluster_of;
	Shortlist *shortlists;
	float *regrets;
	Member *members; /* grouped by cluster */
	const HnswfCode **member_codes;
} Clustering;

#define ST_SORT sort_by_regret
#define ST_ELEMENT_TYPE Member
#define ST_COMPARE(a, b)                                                       \
	(((a)->regret > (b)->regret) - ((a)->regret < (b)->regret))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static HnswfCode *
centroid(const Clustering *state, int cluster)
{
	return (HnswfCode *) (state->centroids +
						  (size_t) cluster * state->code_size);
}

/*
 * One random row from each of k stretches.  Dense regions get more centroids,
 * as equal sizes require; k-means++ would spend them on outliers.
 */
static void
seed_centroids(Clustering *state, uint32 seed)
{
	pg_prng_state random;

	pg_prng_seed(&random, seed);
	for (int c = 0; c < state->k; c++)
	{
		uint64 first = (uint64) state->n * c / state->k;
		uint64 last = (uint64) state->n * (c + 1) / state->k - 1;

		memcpy(centroid(state, c),
			   state->codes[pg_prng_uint64_range(&random, first, last)],
			   state->code_size);
	}
}

static void
measure(Clustering *state, const HnswfCode *code)
{
	CHECK_FOR_INTERRUPTS();
	hnswf_query_set_code_euclidean(state->query, code);
	hnswf_estimate_run(state->query, state->centroids, state->code_size,
					   state->k, state->distances);
}

/* Keeps the "length" least keys in order, without a branch to mispredict. */
static inline void
keep_least(uint64 *least, int length, uint64 key)
{
#pragma GCC unroll 4
	for (int i = 0; i < length; i++)
	{
		uint64 kept = least[i];

		least[i] = Min(kept, key);
		key = Max(kept, key);
	}
}

static void
find_vicinity(Clustering *state, int cluster)
{
	Vicinity *vicinity = &state->vicinities[cluster];
	uint64 least[VICINITY];

	measure(state, centroid(state, cluster));
	memset(least, 0xFF, sizeof(least));
	for (int c = 0; c < state->k; c++)
		keep_least(least, VICINITY, hnswf_scored(state->distances[c], c));

	for (int i = 0; i < VICINITY; i++)
	{
		vicinity->clusters[i] = (int) (uint32) least[i];
		vicinity->centroids[i] = centroid(state, vicinity->clusters[i]);
	}
}

/* Considers only the vicinity's clusters, unless that is NULL. */
static inline void
make_shortlist(Clustering *state, int row, const Vicinity *vicinity)
{
	int n = vicinity ? VICINITY : state->k;
	uint64 least[SHORTLIST];
	Shortlist *list = &state->shortlists[row];

	if (vicinity)
	{
		hnswf_query_set_code_euclidean(state->query, state->codes[row]);
		hnswf_estimate_each(state->query, vicinity->centroids, n,
							state->distances);
	}
	else
		measure(state, state->codes[row]);

	memset(least, 0xFF, sizeof(least));
	for (int i = 0; i < n; i++)
	{
		float penalty = state->penalties[vicinity ? vicinity->clusters[i] : i];

		keep_least(least, SHORTLIST,
				   hnswf_scored(state->distances[i] + penalty, i));
	}

#pragma GCC unroll 4
	for (int i = 0; i < SHORTLIST; i++)
	{
		int at = i < n ? (int) (uint32) least[i] : 0;

		list->clusters[i] = vicinity ? vicinity->clusters[at] : at;
		list->distances[i] = i < n ? state->distances[at] : FLT_MAX;
	}
}

/* The row takes the cheapest cluster on its shortlist. */
static void
choose(Clustering *state, int row)
{
	const Shortlist *list = &state->shortlists[row];
	uint64 least[2] = {PG_UINT64_MAX, PG_UINT64_MAX};
	float scores[SHORTLIST];
	float regret;

#pragma GCC unroll 4
	for (int i = 0; i < SHORTLIST; i++)
	{
		scores[i] = list->distances[i] + state->penalties[list->clusters[i]];
		keep_least(least, 2, hnswf_scored(scores[i], i));
	}
	regret = scores[(uint32) least[1]] - scores[(uint32) least[0]];
	state->cluster_of[row] = list->clusters[(uint32) least[0]];
	state->regrets[row] = Min(regret, FLT_MAX);
}

/* Lets every row choose, and groups the rows by their choice. */
static void
assign(Clustering *state)
{
	int end = 0;

	CHECK_FOR_INTERRUPTS();
	memset(state->sizes, 0, state->k * sizeof(int));
	for (int row = 0; row < state->n; row++)
	{
		choose(state, row);
		state->sizes[state->cluster_of[row]]++;
	}
	for (int c = 0; c < state->k; c++)
		state->starts[c] = end += state->sizes[c];
	for (int row = state->n - 1; row >= 0; row--)
		state->members[--state->starts[state->cluster_of[row]]] =
			(Member){state->regrets[row], row};
}

/* Puts first the members that the cluster should shed, and counts them. */
static int
find_surplus(Clustering *state, int cluster)
{
	int surplus = state->sizes[cluster] - state->capacity;

	if (surplus <= 0)
		return 0;
	sort_by_regret(state->members + state->starts[cluster],
				   state->sizes[cluster]);
	return surplus;
}

/*
 * Returns false if no cluster is too full.  One that is sheds more than it
 * must, or its neighbors would hand rows back for many rounds.
 */
static bool
raise_penalties(Clustering *state)
{
	int spare = (state->capacity - state->n / state->k) / 2;
	bool raised = false;

	for (int c = 0; c < state->k; c++)
	{
		int surplus = find_surplus(state, c);

		if (surplus > 0)
		{
			state->penalties[c] +=
				state->members[state->starts[c] + surplus + spare].regret;
			raised = true;
		}
	}
	return raised;
}

/* An empty cluster keeps its centroid. */
static void
move_centroids(Clustering *state)
{
	for (int i = 0; i < state->n; i++)
		state->member_codes[i] = state->codes[state->members[i].row];
	for (int c = 0; c < state->k; c++)
	{
		CHECK_FOR_INTERRUPTS();
		if (state->sizes[c] > 0)
			hnswf_code_mean(state->codec,
							state->member_codes + state->starts[c],
							state->sizes[c], centroid(state, c));
		state->penalties[c] *= PENALTY_MEMORY;
	}
}

static void
move_to_nearest_with_room(Clustering *state, int row)
{
	int best = -1;

	measure(state, state->codes[row]);
	for (int c = 0; c < state->k; c++)
		if (state->sizes[c] < state->capacity &&
			(best < 0 || state->distances[c] < state->distances[best]))
			best = c;

	state->sizes[state->cluster_of[row]]--;
	state->sizes[best]++;
	state->cluster_of[row] = best;
}

/* Moves what penalties did not: equal rows, above all, which no penalty can
 * part. */
static void
enforce_capacity(Clustering *state)
{
	for (int c = 0; c < state->k; c++)
		for (int i = find_surplus(state, c) - 1; i >= 0; i--)
			move_to_nearest_with_room(state,
									  state->members[state->starts[c] + i].row);
}

/* So that the time for a row does not rise with the number of clusters. */
static void
shortlist_nearby(Clustering *state)
{
	for (int c = 0; c < state->k; c++)
		find_vicinity(state, c);
	for (int row = 0; row < state->n; row++)
	{
		CHECK_FOR_INTERRUPTS();
		make_shortlist(state, row, &state->vicinities[state->cluster_of[row]]);
	}
}

static void
run_pass(Clustering *state, int rounds)
{
	if (rounds > 0 && state->k > 2 * VICINITY)
		shortlist_nearby(state);
	else
		for (int row = 0; row < state->n; row++)
			make_shortlist(state, row, NULL);
	assign(state);
	while (rounds-- > 0 && raise_penalties(state))
		assign(state);
}

static void *
allocate(int count, size_t size)
{
	return palloc_extended(count * size, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
}

void
hnswf_kmeans(const HnswfCodec *codec, const HnswfCode *const *codes, int n,
			 int k, int capacity, uint32 seed, int *cluster_of)
{
	MemoryContext context;
	MemoryContext caller;
	Clustering state;

	Assert(k <= n && (int64) k * capacity >= n);
	if (k <= 1)
	{
		memset(cluster_of, 0, n * sizeof(int));
		return;
	}

	context = AllocSetContextCreate(CurrentMemoryContext, "hnswf k-means",
									ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	state = (Clustering){
		.codec = codec,
		.codes = codes,
		.n = n,
		.k = k,
		.capacity = capacity,
		.code_size = hnswf_codec_code_size(codec),
		.query = hnswf_query_create(codec),
		.centroids = allocate(k, hnswf_codec_code_size(codec)),
		.penalties = allocate(k, sizeof(float)),
		.distances = allocate(k, sizeof(float)),
		.sizes = allocate(k, sizeof(int)),
		.starts = allocate(k, sizeof(int)),
		.vicinities = allocate(k, sizeof(Vicinity)),
		.cluster_of = cluster_of,
		.shortlists = allocate(n, sizeof(Shortlist)),
		.regrets = allocate(n, sizeof(float)),
		.members = allocate(n, sizeof(Member)),
		.member_codes = allocate(n, sizeof(HnswfCode *)),
	};

	seed_centroids(&state, seed);
	run_pass(&state, 0);
	for (int pass = 2; pass <= PASSES; pass++)
	{
		move_centroids(&state);
		run_pass(&state, pass == PASSES ? LAST_ROUNDS : ROUNDS);
	}
	enforce_capacity(&state);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
