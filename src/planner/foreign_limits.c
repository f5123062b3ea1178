/*-------------------------------------------------------------------------
 * foreign_limits.c
 *	  Send ranges of IDs to a foreign table's server.
 *
 * postgres_fdw does not send a call of ours, but it does send the result of a
 * subquery, as a parameter.  So "id >= limit" becomes "id >= (SELECT limit)".
 * That is safe if the limit needs no row of this query.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "catalog/pg_class.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/subselect.h"

#include "planner/foreign_limits.h"

static Node *
as_parameter(PlannerInfo *root, Expr *limit)
{
	Query *query = makeNode(Query);
	SubLink *subquery = makeNode(SubLink);

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query->jointree = makeFromExpr(NIL, NULL);
	query->targetList = list_make1(makeTargetEntry(limit, 1, pstrdup("limit"), false));

	subquery->subLinkType = EXPR_SUBLINK;
	subquery->subselect = (Node *) query;
	subquery->location = -1;
	return SS_process_sublinks(root, (Node *) subquery, false);
}

static bool
compares_with_limit(const Target *target, const Node *clause)
{
	const OpExpr *operation = (const OpExpr *) clause;

	return IsA(clause, OpExpr) && list_length(operation->args) == 2 &&
		   bms_is_member((int) target->varno, pull_varnos(target->root, linitial(operation->args))) &&
		   call_find_limit(lsecond(operation->args)) != NULL && !contain_var_clause(lsecond(operation->args)) &&
		   call_input_is_fixed(target, lsecond(operation->args));
}

/* Subqueries belong on a plan's top node, and the probe for min() or max() gets another on top of that. */
static bool
is_min_max_probe(const PlannerInfo *root)
{
	const TargetEntry *first = root->processed_tlist == NIL ? NULL : linitial(root->processed_tlist);

	return first != NULL && first->resname != NULL && strcmp(first->resname, "agg_target") == 0;
}

/* Changes the conditions in place, if the table is foreign. */
List *
foreign_limits_as_parameters(const Target *target, List *clauses)
{
	ListCell *cell;

	if (target->entry->relkind != RELKIND_FOREIGN_TABLE || is_min_max_probe(target->root))
		return clauses;

	check_stack_depth();
	foreach(cell, clauses)
	{
		Node *clause = lfirst(cell);

		if (is_andclause(clause) || is_orclause(clause))
			foreign_limits_as_parameters(target, ((BoolExpr *) clause)->args);
		else if (compares_with_limit(target, clause))
			lsecond(((OpExpr *) clause)->args) = as_parameter(target->root, lsecond(((OpExpr *) clause)->args));
	}
	return clauses;
}
