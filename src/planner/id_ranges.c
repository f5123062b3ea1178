/*-------------------------------------------------------------------------
 * id_ranges.c
 *	  Turn conditions on creation time into ranges of IDs.
 *
 * When the planner first looks at a table, its query's conditions are
 * simplified but not yet distributed.  Replacing them then lets indexes,
 * partition pruning, row estimates and row-level security treat them like any
 * range on the column.  Keeping the original as well would count the condition
 * twice in the estimate.
 *
 * The bounds are calls, not constants, so a cached plan follows the format.  A
 * bound can be NULL where the original is false, so only conditions under AND
 * and OR are touched: there, neither lets a row through.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "planner/calls.h"
#include "planner/id_ranges.h"

/* The table whose conditions are being rewritten. */
typedef struct Target
{
	PlannerInfo *root;
	Index varno;
	Oid relid;
} Target;

/* snowflake_to_timestamp(id, ...) compared with a bound, in that order. */
typedef struct Comparison
{
	FuncExpr *call;
	int strategy;
	Expr *bound;
} Comparison;

static bool
is_time_of_id(const Target *target, Node *node)
{
	return call_is_time_of_column(node) &&
		   (Index) call_id_column((FuncExpr *) node)->varno == target->varno;
}

static bool
match_comparison(const Target *target, Node *clause, Comparison *comparison)
{
	OpExpr *operation = (OpExpr *) clause;
	bool call_first;
	Oid family;
	int strategy;

	if (!IsA(clause, OpExpr) || list_length(operation->args) != 2)
		return false;
	call_first = is_time_of_id(target, linitial(operation->args));
	if (!call_first && !is_time_of_id(target, lsecond(operation->args)))
		return false;

	/* The family holds the comparisons with timestamp and date too. */
	family = lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	strategy = get_op_opfamily_strategy(operation->opno, family);
	comparison->call = list_nth(operation->args, call_first ? 0 : 1);
	comparison->bound = list_nth(operation->args, call_first ? 1 : 0);
	comparison->strategy = call_first ? strategy : BTMaxStrategyNumber + 1 - strategy;
	return strategy != InvalidStrategy;
}

static bool
contains_node(Node *node, void *wanted)
{
	if (node == NULL)
		return false;
	return equal(node, wanted) || expression_tree_walker(node, contains_node, wanted);
}

/* Whether an index or the partition key is built on this very call. */
static bool
table_uses_call(const Target *target, FuncExpr *call)
{
	Relation table = table_open(target->relid, NoLock);
	FuncExpr *stored = copyObject(call);
	Var *column = call_id_column(stored);
	bool used;
	ListCell *cell;

	/* As the catalogs have it. */
	*column = *makeVar(1, column->varattno, column->vartype,
					   column->vartypmod, column->varcollid, 0);

	used = table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE &&
		   contains_node((Node *) RelationGetPartitionKey(table)->partexprs, stored);
	foreach(cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		used = used || contains_node((Node *) RelationGetIndexExpressions(index), stored) ||
			   contains_node((Node *) RelationGetIndexPredicate(index), stored);
		index_close(index, AccessShareLock);
	}
	table_close(table, NoLock);
	return used;
}

/* The bound and the format must stay the same while the table is scanned. */
static bool
can_rewrite(const Target *target, const Comparison *comparison)
{
	bool names_format = list_length(comparison->call->args) > 1;
	Node *inputs = (Node *) lcons(comparison->bound, list_copy_tail(comparison->call->args, 1));

	if (contain_volatile_functions(inputs) || contain_subplans(inputs) ||
		bms_is_member((int) target->varno, pull_varnos(target->root, inputs)))
		return false;

	/* From here on, the plan depends on who may execute what. */
	target->root->glob->dependsOnRole = true;
	return call_is_allowed(comparison->call->funcid) &&
		   !(names_format && table_uses_call(target, comparison->call));
}

static Expr *
compare_id(const Comparison *comparison, int16 strategy, Expr *limit)
{
	Oid opno = get_opfamily_member(INTEGER_BTREE_FAM_OID, INT8OID, INT8OID, strategy);
	Expr *id = copyObject(linitial(comparison->call->args));
	Expr *clause = make_opclause(opno, BOOLOID, false, id, limit, InvalidOid, InvalidOid);

	set_opfuncid((OpExpr *) clause);
	return clause;
}

/* A call of the named bound function; NULL if the user may not make it. */
static Expr *
make_limit(const Target *target, const Comparison *comparison, const char *name)
{
	Oid sibling = comparison->call->funcid;
	Expr *bound = comparison->bound;
	bool inclusive = comparison->strategy != BTLessStrategyNumber &&
					 comparison->strategy != BTGreaterStrategyNumber;
	Expr *limit;

	if (exprType((Node *) bound) != TIMESTAMPTZOID)
		bound = call_make(sibling, "snowflake_internal_bound", list_make1(bound));
	if (bound == NULL)
		return NULL;

	limit = call_make(sibling, name,
					  list_concat(list_make2(bound, makeBoolConst(inclusive, false)),
								  list_copy_tail(comparison->call->args, 1)));

	/* With a named format and a constant time, the limit is a constant. */
	return (Expr *) eval_const_expressions(target->root, (Node *) copyObject(limit));
}

/* The conditions on the ID that stand for a comparison; NIL to leave it. */
static List *
make_range(const Target *target, const Comparison *comparison)
{
	/* A negative ID has no time, and must not be deleted as an old one. */
	Expr *low = (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
								   Int64GetDatum(0), false, FLOAT8PASSBYVAL);
	Expr *high;

	if (comparison->strategy >= BTEqualStrategyNumber)
		low = make_limit(target, comparison, "snowflake_internal_min_id");
	if (low == NULL)
		return NIL;
	if (comparison->strategy > BTEqualStrategyNumber)
		return list_make1(compare_id(comparison, BTGreaterEqualStrategyNumber, low));

	high = make_limit(target, comparison, "snowflake_internal_max_id");
	if (high == NULL)
		return NIL;
	return list_make2(compare_id(comparison, BTGreaterEqualStrategyNumber, low),
					  compare_id(comparison, BTLessEqualStrategyNumber, high));
}

/* Append the conditions that take the place of one: often just that one. */
static List *
append_rewritten(List *result, const Target *target, Node *clause)
{
	Comparison comparison;
	List *range;

	if (!match_comparison(target, clause, &comparison) ||
		!can_rewrite(target, &comparison))
		return lappend(result, clause);

	/* A join on equal times stays too, so that it can still be hashed. */
	range = make_range(target, &comparison);
	if (range == NIL ||
		(comparison.strategy == BTEqualStrategyNumber &&
		 contain_var_clause((Node *) comparison.bound)))
		result = lappend(result, clause);
	return list_concat(result, range);
}

/* Rewrite a list of conditions that must all hold, and keep it flat. */
static List *
rewrite_all_of(const Target *target, List *clauses)
{
	List *result = NIL;
	ListCell *cell;
	ListCell *arm;

	check_stack_depth();
	foreach(cell, clauses)
	{
		Node *clause = lfirst(cell);

		if (is_orclause(clause))
			foreach(arm, ((BoolExpr *) clause)->args)
			{
				List *parts = make_ands_implicit(lfirst(arm));

				lfirst(arm) = make_ands_explicit(rewrite_all_of(target, parts));
			}
		result = append_rewritten(result, target, clause);
	}
	return result;
}

static void
rewrite_join_tree(const Target *target, Node *node)
{
	ListCell *cell;

	check_stack_depth();
	if (IsA(node, FromExpr))
	{
		FromExpr *from = (FromExpr *) node;

		foreach(cell, from->fromlist)
			rewrite_join_tree(target, lfirst(cell));
		from->quals = (Node *) rewrite_all_of(target, (List *) from->quals);
	}
	else if (IsA(node, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) node;

		rewrite_join_tree(target, join->larg);
		rewrite_join_tree(target, join->rarg);

		/* A full join uses no index, and cannot always be planned with a range. */
		if (join->jointype != JOIN_FULL)
			join->quals = (Node *) rewrite_all_of(target, (List *) join->quals);
	}
}

void
id_ranges_rewrite(PlannerInfo *root, Index varno, Oid relid)
{
	Target target = {.root = root, .varno = varno, .relid = relid};
	ListCell *cell;

	rewrite_join_tree(&target, (Node *) root->parse->jointree);
	foreach(cell, planner_rt_fetch(varno, root)->securityQuals)
		lfirst(cell) = rewrite_all_of(&target, lfirst(cell));
}
