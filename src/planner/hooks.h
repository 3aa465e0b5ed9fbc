/*
 * hooks.h
 *	  Where hnswf enters the planner.
 */
#ifndef HNSWF_HOOKS_H
#define HNSWF_HOOKS_H

extern void hnswf_planner_init(void);

#endif
