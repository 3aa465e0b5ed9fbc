/*
 * terms.h
 *	  The terms of sparse vectors, and where a code keeps them.
 */
#ifndef HNSWF_TERMS_H
#define HNSWF_TERMS_H

#include "vector/code.h"

/* A non-zero element. */
typedef struct HnswfTerm
{
	uint32 index; /* from 0 */
	float weight;
} HnswfTerm;

#define HNSWF_TERM_BITS 48

/* A code's room is a multiple of this, which fills a whole number of blocks. */
#define HNSWF_TERM_GROUP 8

/* At most "room", whatever the bytes. */
static inline int
hnswf_term_count(const HnswfCode *code, int room)
{
	return code->shift >= 0 && code->shift < (float) room ? (int) code->shift
														  : room;
}

static inline const uint32 *
hnswf_term_indexes(const HnswfCode *code)
{
	return (const uint32 *) code->data;
}

static inline const int16 *
hnswf_term_weights(const HnswfCode *code, int room)
{
	return (const int16 *) (hnswf_term_indexes(code) + room);
}

#endif
