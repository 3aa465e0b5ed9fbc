/*
 * gate.c
 *	  Walks that score every neighbor: gate, linked and post.
 *
 * They ask about few nodes of each cell, so they test them one by one.
 */
#include "postgres.h"

#include "search/gate.h"

static bool
admits(void *arg, HnswfNode node)
{
	return hnswf_match_node(arg, node);
}

static void
prefetch_keys(void *arg, HnswfNode node)
{
	hnswf_prefetch_node_keys(&((HnswfMatcher *) arg)->keys, node);
}

static HnswfPolicy
gate_policy(HnswfMatcher *matcher, const HnswfWalkOptions *options)
{
	return (HnswfPolicy){NULL, admits, prefetch_keys, matcher};
}

const HnswfWalkRules hnswf_gate_rules = {.policy = gate_policy,
										 .samples_filter = true};
const HnswfWalkRules hnswf_linked_rules = {
	.policy = gate_policy, .samples_filter = true, .in_subgraph = true};
const HnswfWalkRules hnswf_post_rules = {.policy = NULL};
