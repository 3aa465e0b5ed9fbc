/*
 * score.h
 *	  Recognizing monotone functions of an index's distance.
 */
#ifndef HNSWF_SCORE_H
#define HNSWF_SCORE_H

#include "nodes/pathnodes.h"

/*
 * An expression that never falls, or never rises, as the distance grows.  It is
 * NULL where the distance is, and NaN where the distance is.
 */
typedef struct HnswfScore
{
	Node *vector;	/* what the distance is from */
	Expr *distance; /* as the query writes it; NULL if only its negative */
	List *steps;	/* outermost first; see executor/searchplan.h */
	bool falls;
	bool is_guess; /* "falls" takes a parameter to be positive */
} HnswfScore;

/* The vector may still hold columns, of this or another relation. */
extern bool hnswf_match_score(IndexOptInfo *index, Node *expr,
							  HnswfScore *score);

/* "column operator vector", as the index can order by it. */
extern Expr *hnswf_make_distance(IndexOptInfo *index, Node *vector);

#endif
