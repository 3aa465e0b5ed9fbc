/*
 * gate.h
 *	  Walks that score every neighbor: gate, linked and post.
 */
#ifndef HNSWF_GATE_H
#define HNSWF_GATE_H

#include "search/walk.h"

extern const HnswfWalkRules hnswf_gate_rules;
extern const HnswfWalkRules hnswf_linked_rules;
extern const HnswfWalkRules hnswf_post_rules;

#endif
