/*
 * threshold.c
 *	  Clauses that put an upper bound on the distance.
 *
 * These compare a score with a value, with or without equality and either way
 * round.  The result only tells the scan when to stop; the clause is still
 * tested on each row.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "executor/searchplan.h"
#include "planner/threshold.h"
#include "pushdown/value.h"

/* The side of a comparison that the score must not pass, or NULL. */
static Node *
find_bound(IndexOptInfo *index, Expr *clause, HnswfScore *score)
{
	OpExpr *comparison = (OpExpr *) clause;
	Node *side, *bound;
	bool on_left, is_lesser;
	int strategy;

	if (!is_opclause(clause) || list_length(comparison->args) != 2)
		return NULL;
	on_left = hnswf_match_score(index, get_leftop(clause), score);
	if (!on_left && !hnswf_match_score(index, get_rightop(clause), score))
		return NULL;
	side = on_left ? get_leftop(clause) : get_rightop(clause);
	bound = on_left ? get_rightop(clause) : get_leftop(clause);

	strategy = get_op_opfamily_strategy(
		comparison->opno,
		lookup_type_cache(exprType(side), TYPECACHE_BTREE_OPFAMILY)->btree_opf);
	if (strategy == InvalidStrategy || strategy == BTEqualStrategyNumber)
		return NULL;
	is_lesser = on_left == (strategy < BTEqualStrategyNumber);
	if (is_lesser == score->falls ||
		!hnswf_is_scan_constant((Node *) list_make2(score->vector, bound)))
		return NULL;
	return bound;
}

bool
hnswf_is_threshold(IndexOptInfo *index, Expr *clause, HnswfScore *score)
{
	return find_bound(index, clause, score) != NULL;
}

List *
hnswf_match_threshold(IndexPath *path, Expr *clause)
{
	HnswfScore score;
	Node *bound = find_bound(path->indexinfo, clause, &score);

	if (bound == NULL)
		return NIL;
	if (equal(score.vector, get_rightop(linitial(path->indexorderbys))))
		score.vector = NULL;
	return list_concat(
		list_make4(score.vector, NULL,
				   score.falls ? makeBoolConst(true, false) : NULL, bound),
		score.steps);
}

void
hnswf_restrict_threshold(List *threshold)
{
	lfirst(list_nth_cell(threshold, HNSWF_THRESHOLD_RESTRICTED)) =
		makeBoolConst(true, false);
}
