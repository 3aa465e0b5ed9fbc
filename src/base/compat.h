/*
 * compat.h
 *	  Every difference between PostgreSQL 15, 16, 17 and 18.
 */
#ifndef HNSWF_COMPAT_H
#define HNSWF_COMPAT_H

#if PG_VERSION_NUM < 150000
#error "hnswf needs PostgreSQL 15 or later"
#endif

/* Values */

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

/* Storage */

#if PG_VERSION_NUM >= 160000
#define hnswf_relation_locator(rel) ((rel)->rd_locator)
#define hnswf_init_buffer_tag(tag, rel, block)                                 \
	InitBufferTag(tag, &(rel)->rd_locator, MAIN_FORKNUM, block)
#else
#define hnswf_relation_locator(rel) ((rel)->rd_node)
#define hnswf_init_buffer_tag(tag, rel, block)                                 \
	INIT_BUFFERTAG(*(tag), (rel)->rd_node, MAIN_FORKNUM, block)
#endif

/* Planner */

/* Executor */

/* Maintenance */

#if PG_VERSION_NUM >= 180000
#define hnswf_vacuum_delay_point() vacuum_delay_point(false)
#else
#define hnswf_vacuum_delay_point() vacuum_delay_point()
#endif

#endif
