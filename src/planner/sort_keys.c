/*-------------------------------------------------------------------------
 * sort_keys.c
 *	  Sort a foreign or partitioned table by ID where the query says time.
 *
 * The order then reaches remote servers, and partitions and chunks are read one
 * after another.  Other tables get all that they need from sorted_paths.c.
 *
 * Rows of one time come in the order of their IDs.  That is safe if the time is
 * the last key and the query does not ask for its ties, or if the ID follows it
 * in the same direction.  Nothing else, such as DISTINCT, may share the keys.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parse_clause.h"
#include "utils/typcache.h"

#include "planner/other_uses.h"
#include "planner/sort_keys.h"

#define OPERATORS (TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR | TYPECACHE_GT_OPR)

static bool
only_sorts(const PlannerInfo *root)
{
	const Query *query = root->parse;

	/* A query further out might build on the order by time, and would have to sort all rows again. */
	if (root->query_level > 1 && query->limitCount == NULL)
		return false;
	return !query->hasAggs && !query->hasWindowFuncs && query->groupClause == NIL && query->groupingSets == NIL &&
		   query->havingQual == NULL && query->distinctClause == NIL && query->targetList == root->processed_tlist;
}

/* The same key for IDs, still without its column; NULL if this is not the usual order of times. */
static SortGroupClause *
key_for_ids(const SortGroupClause *key)
{
	const TypeCacheEntry *times = lookup_type_cache(TIMESTAMPTZOID, OPERATORS);
	const TypeCacheEntry *ids = lookup_type_cache(INT8OID, OPERATORS);
	SortGroupClause *twin;

	if (key->sortop != times->lt_opr && key->sortop != times->gt_opr)
		return NULL;
	twin = copyObjectImpl(key);
	twin->sortop = key->sortop == times->lt_opr ? ids->lt_opr : ids->gt_opr;
	twin->eqop = ids->eq_opr;
	return twin;
}

static Index
reference_to(Var *column, List *outputs)
{
	TargetEntry *output = tlist_member((Expr *) column, outputs);

	if (output == NULL)
	{
		output = makeTargetEntry((Expr *) copyObject(column), (AttrNumber) (list_length(outputs) + 1), NULL, true);
		outputs = lappend(outputs, output);
	}
	return assignSortGroupRef(output, outputs);
}

/* An index or an equality on the time might serve better. */
static bool
can_replace(const Target *target, Node *time)
{
	return call_is_time_in_one_format(target, time) &&
		   !table_uses_times(target, time) && !children_may_use_times(target, time) && !query_equates(target, time);
}

void
sort_keys_rewrite(const Target *target)
{
	Query *query = target->root->parse;
	ListCell *cell;

	if (query->sortClause == NIL || !only_sorts(target->root) ||
		(target->entry->relkind != RELKIND_FOREIGN_TABLE && !table_is_parent(target)))
		return;

	foreach(cell, query->sortClause)
	{
		Node *time = get_sortgroupclause_expr(lfirst(cell), query->targetList);
		SortGroupClause *twin = can_replace(target, time) ? key_for_ids(lfirst(cell)) : NULL;
		ListCell *next = lnext(query->sortClause, cell);

		if (twin == NULL)
			continue;
		if (next == NULL && query->limitOption != LIMIT_OPTION_WITH_TIES)
		{
			twin->tleSortGroupRef = reference_to(call_id_column((FuncExpr *) time), query->targetList);
			lfirst(cell) = twin;
		}
		else if (next != NULL && lfirst_node(SortGroupClause, next)->sortop == twin->sortop &&
				 lfirst_node(SortGroupClause, next)->nulls_first == twin->nulls_first &&
				 equal(get_sortgroupclause_expr(lfirst(next), query->targetList), call_id_column((FuncExpr *) time)))
			query->sortClause = foreach_delete_current(query->sortClause, cell);
	}
}
