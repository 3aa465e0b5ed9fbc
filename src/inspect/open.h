/*
 * open.h
 *	  Opening an index that its owner wants to inspect.
 */
#ifndef HNSWF_OPEN_H
#define HNSWF_OPEN_H

#include "storage/lockdefs.h"
#include "utils/relcache.h"

typedef struct HnswfInspected
{
	Relation heap;
	Relation index;
	LOCKMODE lock;
} HnswfInspected;

/*
 * Takes that lock on the table and on the index.  Raises an error unless the
 * relation is an hnswf index whose pages can be read, and the current user has
 * the privileges of its owner or else of "role", if that is valid.
 */
extern HnswfInspected hnswf_inspect_open(Oid index, Oid role, LOCKMODE lock);
extern void hnswf_inspect_close(HnswfInspected inspected);

#endif
