/*
 * slotmask.h
 *	  A set of the slots in one cell.
 */
#ifndef HNSWF_SLOTMASK_H
#define HNSWF_SLOTMASK_H

#include "port/pg_bitutils.h"

#define HNSWF_SLOT_BITS 8
#define HNSWF_MAX_SLOTS (1 << HNSWF_SLOT_BITS)
#define HNSWF_MASK_WORDS (HNSWF_MAX_SLOTS / 64)

typedef struct HnswfSlotMask
{
	uint64 words[HNSWF_MASK_WORDS];
} HnswfSlotMask;

static inline bool
hnswf_mask_test(const HnswfSlotMask *mask, unsigned slot)
{
	return (mask->words[slot / 64] >> (slot % 64)) & 1;
}

static inline void
hnswf_mask_add(HnswfSlotMask *mask, unsigned slot)
{
	mask->words[slot / 64] |= UINT64CONST(1) << (slot % 64);
}

static inline void
hnswf_mask_remove(HnswfSlotMask *mask, unsigned slot)
{
	mask->words[slot / 64] &= ~(UINT64CONST(1) << (slot % 64));
}

static inline void
hnswf_mask_intersect(HnswfSlotMask *mask, const HnswfSlotMask *other)
{
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		mask->words[i] &= other->words[i];
}

static inline void
hnswf_mask_unite(HnswfSlotMask *mask, const HnswfSlotMask *other)
{
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		mask->words[i] |= other->words[i];
}

static inline void
hnswf_mask_subtract(HnswfSlotMask *mask, const HnswfSlotMask *other)
{
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		mask->words[i] &= ~other->words[i];
}

/* -1 if the mask is empty. */
static inline int
hnswf_mask_lowest(const HnswfSlotMask *mask)
{
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		if (mask->words[i] != 0)
			return i * 64 + pg_rightmost_one_pos64(mask->words[i]);
	return -1;
}

static inline bool
hnswf_mask_is_empty(const HnswfSlotMask *mask)
{
	uint64 any = 0;

	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		any |= mask->words[i];
	return any == 0;
}

static inline int
hnswf_mask_count(const HnswfSlotMask *mask)
{
	uint64 sums = 0;

	/* On x86, pg_popcount64() is an indirect call; this is inline. */
	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
	{
		uint64 word = mask->words[i];

		word -= word >> 1 & UINT64CONST(0x5555555555555555);
		word = (word & UINT64CONST(0x3333333333333333)) +
			   (word >> 2 & UINT64CONST(0x3333333333333333));
		sums += (word + (word >> 4)) & UINT64CONST(0x0F0F0F0F0F0F0F0F);
	}
	sums = (sums + (sums >> 8)) & UINT64CONST(0x00FF00FF00FF00FF);
	return (int) (sums * UINT64CONST(0x0001000100010001) >> 48);
}

/* Slots 0 to n - 1. */
static inline HnswfSlotMask
hnswf_mask_first(int n)
{
	HnswfSlotMask mask;

	for (int i = 0; i < HNSWF_MASK_WORDS; i++, n -= 64)
		mask.words[i] = n >= 64 ? PG_UINT64_MAX
						: n > 0 ? (UINT64CONST(1) << n) - 1
								: 0;
	return mask;
}

/* Lists the members in order and returns their number. */
static inline int
hnswf_mask_slots(const HnswfSlotMask *mask, uint8 *slots)
{
	int n = 0;

	for (int i = 0; i < HNSWF_MASK_WORDS; i++)
		for (uint64 word = mask->words[i]; word != 0; word &= word - 1)
			slots[n++] = i * 64 + pg_rightmost_one_pos64(word);
	return n;
}

#endif
