/*
 * scan.h
 *	  Index scans.
 */
#ifndef HNSWF_SCAN_H
#define HNSWF_SCAN_H

#include "access/genam.h"

#include "am/control.h"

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

/* As estimated.  This starts an ordered scan, but searches for no row. */
extern double hnswf_scan_selectivity(IndexScanDesc scan);

/* About how many rows it must read to reach its limit; NaN if unknown. */
extern double hnswf_scan_rows_within(IndexScanDesc scan);

/* NULL until the scan has started. */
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
