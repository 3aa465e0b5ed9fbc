/*
 * othercentres.c
 *	  Scoring a query against codes that have different centres.
 *
 * A vector is centred, rotated and quantized anew for each centre that it
 * meets, so its estimates and margins are as good as with one centre.
 *
 * Linking a row makes queries of hundreds of codes, which cannot each afford
 * that.  With q and c the point and the centre of such a query, x the point of
 * a code of another centre, and d the offset of c from that centre, the
 * estimate is the one that would hold if the centres were the same, plus
 *
 *		|d|^2 + 2 q.d - 2 x.d	for the squared distance
 *		c.d + q.d - x.d			for the negative inner product
 *
 * The codec keeps each offset in the form of a query.
 */
#include "postgres.h"

#include <math.h>

#include "vector/codec.h"

struct HnswfCentreOffset
{
	HnswfKernelQuery prepared; /* its estimate for a code is x.d */
	HnswfPoint point;
};

typedef struct OtherCentre
{
	HnswfCentredQuery centred; /* for a code, serves only the margins */

	/* For a code */
	const HnswfCentreOffset *offset;
	float constant; /* the terms that do not depend on x */
} OtherCentre;

struct HnswfOtherCentres
{
	HnswfScorer kernel;
	bool is_code;
	void *source;	 /* a copy of the vector or the code */
	uint32 prepared; /* a bit for each centre */
	OtherCentre *centres[HNSWF_MAX_CENTRES];
};

StaticAssertDecl(HNSWF_MAX_CENTRES <= 32, "each centre needs a bit");
StaticAssertDecl(offsetof(HnswfQuery, own.prepared) == 0,
				 "score_by_centre() casts one to the other");

static const HnswfCentreOffset *
centre_offset(const HnswfCodec *codec, const HnswfCentre *centre, int from)
{
	if (centre->offsets[from] == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(codec->context);
		HnswfCentreOffset *offset = palloc0(sizeof(HnswfCentreOffset));

		hnswf_allocate_elements(codec, &offset->prepared);
		MemoryContextSwitchTo(caller);
		offset->point =
			hnswf_load_vector(codec, &offset->prepared, centre->vector,
							  (HnswfCentring){false, &codec->centres[from], 1});
		offset->prepared.factor = offset->point.scale;
		centre->offsets[from] = offset;
	}
	return centre->offsets[from];
}

static void
offset_products(const HnswfQuery *query, const HnswfCentreOffset *offset,
				const HnswfCode *const *codes, int n, float *products)
{
	hnswf_choose_scorer(query->codec->bits, false)(&offset->prepared, codes, n,
												   products);
}

static void
move_code(const HnswfQuery *query, int centre, OtherCentre *other)
{
	const HnswfCode *code = query->others->source;
	const HnswfCentreOffset *offset =
		centre_offset(query->codec, query->own.centre, centre);
	const HnswfPoint *point = &offset->point;
	float product;

	/* The offset's shift is its product with the other centre, c - d. */
	offset_products(query, offset, &code, 1, &product);
	other->offset = offset;
	other->constant = (float) (point->norm2 + product +
							   (query->euclidean ? product : point->shift));

	other->centred.centre = &query->codec->centres[centre];
	other->centred.norm = query->own.norm + sqrt(point->norm2);
	other->centred.error = query->own.error + point->error;
	other->centred.centres = 1;
}

static pg_noinline void
prepare_for_centre(const HnswfQuery *query, int centre)
{
	HnswfOtherCentres *others = query->others;
	OtherCentre *other = others->centres[centre];

	if (other == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(query->context);

		other = palloc0(sizeof(OtherCentre));
		hnswf_allocate_elements(query->codec, &other->centred.prepared);
		others->centres[centre] = other;
		MemoryContextSwitchTo(caller);
	}

	other->centred.moved = others->is_code;
	if (others->is_code)
		move_code(query, centre, other);
	else
		query->codec->ops->centre_vector(query, others->source,
										 &query->codec->centres[centre],
										 &other->centred);
	others->prepared |= (uint32) 1 << centre;
}

/* NULL for the query's own centre, and for one that it does not know. */
static inline const OtherCentre *
other_centre(const HnswfQuery *query, int centre)
{
	if (centre >= query->ncentres ||
		query->own.centre == &query->codec->centres[centre])
		return NULL;
	if (!(query->others->prepared >> centre & 1))
		prepare_for_centre(query, centre);
	return query->others->centres[centre];
}

const HnswfCentredQuery *
hnswf_query_for(const HnswfQuery *query, const HnswfCode *code)
{
	const OtherCentre *other = other_centre(query, hnswf_code_centre(code));

	return other ? &other->centred : &query->own;
}

/* For up to HNSWF_RUN_BATCH codes. */
static void
add_offset_terms(const HnswfQuery *query, const OtherCentre *other,
				 const HnswfCode *const *codes, int n, float *estimates)
{
	float products[HNSWF_RUN_BATCH];
	float weight = query->euclidean ? 2 : 1;

	offset_products(query, other->offset, codes, n, products);
	for (int i = 0; i < n; i++)
	{
		float estimate =
			estimates[i] + (other->constant - weight * products[i]);

		/* This also replaces NaN. */
		estimates[i] = estimate < FLT_MAX ? estimate : FLT_MAX;
	}
}

/* Stands in for the kernel, and hands it each run of codes with one centre. */
static void
score_by_centre(const HnswfKernelQuery *own, const HnswfCode *const *codes,
				int n, float *estimates)
{
	const HnswfQuery *query = (const HnswfQuery *) own;
	bool is_code = query->others->is_code;

	for (int run; n > 0; n -= run, codes += run, estimates += run)
	{
		int centre = hnswf_code_centre(codes[0]);
		const OtherCentre *other = other_centre(query, centre);

		run = 1;
		while (run < Min(n, HNSWF_RUN_BATCH) &&
			   hnswf_code_centre(codes[run]) == centre)
			run++;
		query->others->kernel(other && !is_code ? &other->centred.prepared
												: own,
							  codes, run, estimates);
		if (other && is_code)
			add_offset_terms(query, other, codes, run, estimates);
	}
}

void
hnswf_expect_other_centres(HnswfQuery *query, const float *vector,
						   const HnswfCode *code)
{
	Size vector_size = query->codec->dimensions * sizeof(float);
	Size code_size = hnswf_codec_code_size(query->codec);
	HnswfOtherCentres *others = query->others;

	if (others == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(query->context);

		others = palloc0(sizeof(HnswfOtherCentres));
		others->source = palloc(Max(vector_size, code_size));
		query->others = others;
		MemoryContextSwitchTo(caller);
	}
	if (vector != NULL)
		memcpy(others->source, vector, vector_size);
	else
		memcpy(others->source, code, code_size);
	others->is_code = vector == NULL;
	others->prepared = 0;
	others->kernel = query->score;
	query->score = score_by_centre;
}
