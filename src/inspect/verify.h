/*
 * verify.h
 *	  The parts of hnswf_verify().  Each raises an error at the first damage.
 */
#ifndef HNSWF_VERIFY_H
#define HNSWF_VERIFY_H

#include "utils/snapshot.h"

#include "store/slots.h"

/* The metapage, centre, directory, slot states, codes and lists make sense. */
extern void hnswf_verify_contents(HnswfStore *store);

/*
 * Each live slot has a TID of its own.  Given a snapshot, which must be older
 * than the store, each row that it sees has a slot with its keys and code.
 */
extern void hnswf_verify_rows(HnswfStore *store, Relation heap,
							  Snapshot snapshot);

#endif
