/*
 * scored.h
 *	  An estimate and the number of a node, cell or cluster, packed into an
 *	  integer that compares as the pair does.
 */
#ifndef HNSWF_SCORED_H
#define HNSWF_SCORED_H

typedef uint64 HnswfScored;

#define HNSWF_FARTHEST PG_UINT64_MAX

static inline HnswfScored
hnswf_scored(float estimate, uint32 number)
{
	uint32 bits;

	memcpy(&bits, &estimate, sizeof(bits));
	bits ^= (uint32) ((int32) bits >> 31) | 0x80000000;
	return (uint64) bits << 32 | number;
}

static inline uint32
hnswf_scored_node(HnswfScored scored)
{
	return (uint32) scored;
}

/* The estimate alone, as an integer that compares as it does. */
static inline uint32
hnswf_scored_order(HnswfScored scored)
{
	return scored >> 32;
}

static inline float
hnswf_scored_estimate(HnswfScored scored)
{
	uint32 bits = hnswf_scored_order(scored);
	float estimate;

	bits ^= (uint32) ((int32) ~bits >> 31) | 0x80000000;
	memcpy(&estimate, &bits, sizeof(bits));
	return estimate;
}

#endif
