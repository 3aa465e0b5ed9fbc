/*
 * rotate.h
 *	  A seeded orthogonal transform that spreads a vector over its elements.
 */
#ifndef HNSWF_ROTATE_H
#define HNSWF_ROTATE_H

#include <float.h>

/* The greatest relative error of one operation on floats. */
#define HNSWF_ROUNDOFF (FLT_EPSILON / 2.0)

/*
 * The error of a rotated vector relative to its norm, its own rounding to
 * floats included: four passes of a scaling and at most 13 stages, and a few
 * operations more.
 */
#define HNSWF_ROTATION_ERROR (80 * HNSWF_ROUNDOFF)

typedef struct HnswfRotation HnswfRotation;

extern HnswfRotation *hnswf_rotation_create(int dimensions, uint32 seed);
extern void hnswf_rotate(const HnswfRotation *rotation, float *vector);
extern void hnswf_rotate_back(const HnswfRotation *rotation, float *vector);

#endif
