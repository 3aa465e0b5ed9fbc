/*
 * cursors.h
 *	  Where hnswf.approximate_cursors applies, at run time.
 */
#ifndef HNSWF_CURSORS_H
#define HNSWF_CURSORS_H

extern void hnswf_cursors_init(void);

/* May a search that is planned as open-ended omit the rows it finds late? */
extern bool hnswf_may_omit_rows(void);

#endif
