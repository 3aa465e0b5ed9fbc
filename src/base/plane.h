/*
 * plane.h
 *	  A plane is a cell's array of keys: unsigned, of 1, 2, 4 or 8 bytes each.
 */
#ifndef HNSWF_PLANE_H
#define HNSWF_PLANE_H

/* Volatile, so that a key that is changing is not read twice. */
static inline uint64
hnswf_plane_key(const void *plane, int width, int slot)
{
	switch (width)
	{
		case 1:
			return ((const volatile uint8 *) plane)[slot];
		case 2:
			return ((const volatile uint16 *) plane)[slot];
		case 4:
			return ((const volatile uint32 *) plane)[slot];
		default:
			return ((const volatile uint64 *) plane)[slot];
	}
}

#endif
