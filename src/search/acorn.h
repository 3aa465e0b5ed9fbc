/*
 * acorn.h
 *	  Walks that test a neighbor before they score it: acorn and fused.
 */
#ifndef HNSWF_ACORN_H
#define HNSWF_ACORN_H

#include "search/walk.h"

extern const HnswfWalkRules hnswf_acorn_rules;
extern const HnswfWalkRules hnswf_fused_rules;

#endif
