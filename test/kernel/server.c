/*
 * server.c
 *	  Stand-ins for the little that codes and clustering need of the server.
 *	  palloc is libpgcommon's.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

volatile sig_atomic_t InterruptPending;
MemoryContext CurrentMemoryContext;

void
ProcessInterrupts(void)
{
}

MemoryContext
AllocSetContextCreateInternal(MemoryContext parent, const char *name,
							  Size least, Size first, Size greatest)
{
	return parent;
}

void
MemoryContextDelete(MemoryContext context)
{
}
