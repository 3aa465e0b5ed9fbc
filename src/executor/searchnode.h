/*
 * searchnode.h
 *	  The search node at run time.
 */
#ifndef HNSWF_SEARCHNODE_H
#define HNSWF_SEARCHNODE_H

#include "nodes/extensible.h"

extern const CustomScanMethods hnswf_search_methods;

#endif
