/*
 * scan.h
 *	  Index scans, and what an executor node above one may tell it.
 */
#ifndef HNSWF_SCAN_H
#define HNSWF_SCAN_H

#include <math.h>

#include "access/genam.h"
#include "executor/tuptable.h"

#include "base/options.h"

/* Where an ordered scan may end.  NaN stands for no limit. */
typedef struct HnswfDistanceLimit
{
	double distance; /* at an accepted row that is farther */
	double bound;	 /* as soon as the codes show that all others are farther */
	bool keep_nan;	 /* rows at a NaN distance are due all the same */
} HnswfDistanceLimit;

#define HNSWF_NO_DISTANCE_LIMIT                                                \
	{                                                                          \
		NAN, NAN, false                                                        \
	}

/*
 * Without this, an ordered scan is exact.  The scan reads it when it is first
 * asked for a row after a rescan.
 */
typedef struct HnswfScanControl
{
	/* The permit: rows may come out of order, so the plan must sort them. */
	bool approximate;

	/* With "approximate": drop the rows that would come out of order. */
	bool drop_late;

	HnswfDistanceLimit limit;

	/*
	 * If set, tests each visible heap row once, before its vector is read.  It
	 * must recheck the scan keys.
	 */
	bool (*accept_row)(void *arg, TupleTableSlot *slot);

	/* If set, one more filter inside the search.  No lock is held. */
	bool (*accept_tid)(void *arg, const ItemPointerData *tid);
	double tid_selectivity;

	void *arg;
} HnswfScanControl;

/* What an ordered scan has done since its last rescan. */
typedef struct HnswfScanReport
{
	Oid index;
	bool approximate;
	HnswfStrategy strategy; /* first chosen */
	HnswfStrategy final_strategy;
	double estimated_selectivity;
	int64 keys_tested;
	int64 keys_passed;
	int64 distances;
	int64 lists;		/* neighbor lists read */
	int64 cells;		/* cells whose keys were read */
	int64 heap_fetches; /* distinct heap rows read */
} HnswfScanReport;

/* The control must outlive the scan. */
extern void hnswf_scan_set_control(IndexScanDesc scan,
								   const HnswfScanControl *control);

/* NULL until the scan has been asked for a row. */
extern const HnswfScanReport *hnswf_scan_report(IndexScanDesc scan);

/* The connection's last ordered scan; NULL before the first. */
extern const HnswfScanReport *hnswf_last_scan_report(void);
extern void hnswf_forget_last_scan(void);

/*
 * The access method's callbacks.  An ordered scan leaves the operator's own
 * result for each row in xs_orderbyvals[0] and xs_orderbynulls[0].
 */
extern IndexScanDesc hnswf_beginscan(Relation index, int nkeys, int norderbys);
extern void hnswf_rescan(IndexScanDesc scan, ScanKey keys, int nkeys,
						 ScanKey orderbys, int norderbys);
extern bool hnswf_gettuple(IndexScanDesc scan, ScanDirection direction);
extern void hnswf_endscan(IndexScanDesc scan);

#endif
