/*
 * ties.h
 *	  The node that sorts rows at equal distance.
 */
#ifndef HNSWF_TIES_H
#define HNSWF_TIES_H

#include "nodes/extensible.h"

#define HNSWF_TIES_NAME "hnswf ties"

/*
 * Its "custom_private" is a bare Sort with the keys, and the position among
 * them of the distance or score.
 */
extern const CustomScanMethods hnswf_ties_methods;

#endif
