/*
 * subplans.h
 *	  Keeping the hash tables of a scan's subqueries up to date.
 */
#ifndef HNSWF_SUBPLANS_H
#define HNSWF_SUBPLANS_H

#include "nodes/execnodes.h"

/* Adds to the list the scan's hashed SubPlans that read these parameters. */
extern void hnswf_note_stale_subplans(List **stale, const PlanState *scan,
									  const Bitmapset *changed);

/* Call these around any use of the scan. */
extern void hnswf_mark_stale_subplans(List *stale);
extern void hnswf_unmark_stale_subplans(List **stale);

#endif
