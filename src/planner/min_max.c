/*-------------------------------------------------------------------------
 * min_max.c
 *	  Find the first and the last time at the ends of the key.
 *
 * PostgreSQL answers max() from an index only for an IMMUTABLE argument, and has
 * passed over ours before the hook runs.  So max(time(id)) becomes time(max(id)),
 * which is safe since the time never falls as the ID rises, and PostgreSQL is
 * asked again.  It would not probe for a query with groups or windows.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planmain.h"
#include "optimizer/prep.h"
#include "utils/fmgroids.h"

#include "planner/min_max.h"
#include "planner/other_uses.h"

typedef struct Swap
{
	const Target *target;
	bool done;
} Swap;

/* The aggregate over IDs that can stand in for this one; InvalidOid if none can. */
static Oid
aggregate_of_ids(const Target *target, const Aggref *aggregate)
{
	Oid twin = aggregate->aggfnoid == F_MAX_TIMESTAMPTZ ? F_MAX_INT8 : F_MIN_INT8;
	Node *time;

	if ((aggregate->aggfnoid != F_MAX_TIMESTAMPTZ && aggregate->aggfnoid != F_MIN_TIMESTAMPTZ) ||
		aggregate->aggdistinct != NIL || aggregate->aggorder != NIL)
		return InvalidOid;
	time = (Node *) linitial_node(TargetEntry, aggregate->args)->expr;
	if (!call_is_time_in_one_format(target, time) || table_uses_times(target, time))
		return InvalidOid;

	target->root->glob->dependsOnRole = true;
	return call_is_allowed(aggregate->aggfnoid) && call_is_allowed(twin) ? twin : InvalidOid;
}

static Node *
swap_calls(Node *node, Swap *swap)
{
	Aggref *aggregate;
	TargetEntry *argument;
	FuncExpr *time;
	Oid twin;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Aggref))
		return expression_tree_mutator(node, swap_calls, swap);
	twin = aggregate_of_ids(swap->target, (Aggref *) node);
	if (!OidIsValid(twin))
		return node;

	aggregate = copyObject((Aggref *) node);
	argument = linitial(aggregate->args);
	time = (FuncExpr *) argument->expr;
	aggregate->aggfnoid = twin;
	aggregate->aggtype = INT8OID;
	aggregate->aggargtypes = list_make1_oid(INT8OID);
	argument->expr = linitial(time->args);
	linitial(time->args) = aggregate;
	swap->done = true;
	return (Node *) time;
}

/* This comes before the other rewrites, since each probe is planned from a copy of the query. */
void
min_max_rewrite(const Target *target)
{
	PlannerInfo *root = target->root;
	Query *query = root->parse;
	Swap swap = {.target = target, .done = false};
	ListCell *cell;

	if (!query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL || query->hasWindowFuncs ||
		root->upper_rels[UPPERREL_GROUP_AGG] != NIL)
		return;

	foreach(cell, root->processed_tlist)
		lfirst_node(TargetEntry, cell)->expr = (Expr *) swap_calls((Node *) lfirst_node(TargetEntry, cell)->expr, &swap);
	query->havingQual = swap_calls(query->havingQual, &swap);
	if (!swap.done)
		return;

	root->agginfos = NIL;
	root->aggtransinfos = NIL;
	root->numOrderedAggs = 0;
	preprocess_aggrefs(root, (Node *) root->processed_tlist);
	preprocess_aggrefs(root, query->havingQual);
	preprocess_minmax_aggregates(root);
}
