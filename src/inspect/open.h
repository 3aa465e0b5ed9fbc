/*
 * open.h
 *	  Opening an index that its owner wants to inspect.
 */
#ifndef HNSWF_OPEN_H
#define HNSWF_OPEN_H

#include "utils/relcache.h"

typedef struct HnswfInspected
{
	Relation heap;
	Relation index;
} HnswfInspected;

/*
 * Takes the locks that a query would.  Raises an error unless the relation is
 * an hnswf index whose pages the current user may and can read.
 */
extern HnswfInspected hnswf_inspect_open(Oid index);
extern void hnswf_inspect_close(HnswfInspected inspected);

#endif
