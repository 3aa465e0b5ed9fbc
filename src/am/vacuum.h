/*
 * vacuum.h
 *	  VACUUM and ANALYZE.
 */
#ifndef HNSWF_VACUUM_H
#define HNSWF_VACUUM_H

#include "access/genam.h"

extern IndexBulkDeleteResult *hnswf_bulkdelete(IndexVacuumInfo *info,
											   IndexBulkDeleteResult *stats,
											   IndexBulkDeleteCallback callback,
											   void *callback_state);
extern IndexBulkDeleteResult *hnswf_vacuumcleanup(IndexVacuumInfo *info,
												  IndexBulkDeleteResult *stats);

#endif
