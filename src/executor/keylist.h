/*
 * keylist.h
 *	  The keys of a joined table, as an array for the index to test.
 */
#ifndef HNSWF_KEYLIST_H
#define HNSWF_KEYLIST_H

#include "nodes/execnodes.h"

#include "filter/condition.h"

typedef struct HnswfKeyList
{
	PlanState *source; /* gives one column */
	int delay;		   /* rows that the search returns before it is run */
	bool collected;
	HnswfValue keys; /* unknown until then, or if they exceed work_mem */
	MemoryContext context;
} HnswfKeyList;

extern HnswfKeyList *hnswf_key_list(PlanState *source, int delay);

static inline bool
hnswf_key_list_is_due(const HnswfKeyList *list, int64 returned)
{
	return !list->collected && returned >= list->delay;
}

/* The keys serve every rescan until a parameter of their source changes. */
extern void hnswf_update_key_list(HnswfKeyList *list, int64 returned);

#endif
