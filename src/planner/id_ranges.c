/*-------------------------------------------------------------------------
 * id_ranges.c
 *	  Turn conditions on creation time into ranges of IDs.
 *
 * When the planner first looks at a table, its query's conditions are
 * simplified but not yet distributed.  Replacing them then lets indexes,
 * partition pruning, row estimates and row-level security treat them like any
 * range on the column.
 *
 * A limit can be NULL where the original is false, so only conditions under AND
 * and OR are touched: there, neither lets a row through.  An original stays as it
 * is if anything else can use it, and as a filter if its range is not exact.  The
 * planner may come here twice, and the second time changes nothing.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/rel.h"

#include "planner/default_partitions.h"
#include "planner/foreign_limits.h"
#include "planner/id_ranges.h"
#include "planner/keyset.h"
#include "planner/other_uses.h"

/* The probe for min() or max() asks this, and should not read through NULLs in the index. */
static bool
not_null_range(const Target *target, const Node *clause, IdRange *range)
{
	const NullTest *test = (const NullTest *) clause;

	if (!IsA(clause, NullTest) || test->nulltesttype != IS_NOT_NULL || !call_is_time(target, (Node *) test->arg))
		return false;
	*range = (IdRange){.id = linitial(((FuncExpr *) test->arg)->args)};
	return true;
}

/*
 * "id IS NULL" for "time IS NULL", and NULL for any other condition.  They agree
 * unless the format is NULL, and a call with such a constant is gone by now.
 */
static Node *
null_test_on_id(const Target *target, const Node *clause)
{
	const NullTest *test = (const NullTest *) clause;
	const FuncExpr *time;
	FuncExpr *trial;
	NullTest *twin;
	ListCell *cell;

	if (!IsA(clause, NullTest) || test->nulltesttype != IS_NULL || !call_is_time(target, (Node *) test->arg))
		return NULL;
	time = (const FuncExpr *) test->arg;
	for_each_from(cell, time->args, 1)
		if (!IsA(lfirst(cell), Const))
			return NULL;

	target->root->glob->dependsOnRole = true;
	if (!call_is_allowed(time->funcid))
		return NULL;

	/* A format that is not valid stays an error. */
	trial = copyObjectImpl(time);
	linitial(trial->args) = makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(0), false, FLOAT8PASSBYVAL);
	(void) estimate_expression_value(target->root, (Node *) trial);

	twin = copyObjectImpl(test);
	twin->arg = copyObject(linitial(time->args));
	return (Node *) twin;
}

bool
id_range_of(const Target *target, Node *clause, IdRange *range)
{
	Comparison comparison;

	if (comparison_match_clause(target, clause, &comparison))
		return comparison_range(target, &comparison, range);
	return keyset_range(target, clause, range) || not_null_range(target, clause, range);
}

/* NULLIF(condition, false) IS NOT NULL.  The estimate, which has counted the range, takes it to pass nearly all rows. */
static Expr *
make_filter(Node *condition)
{
	NullIfExpr *if_true = makeNode(NullIfExpr);
	NullTest *filter = makeNode(NullTest);

	if_true->opno = BooleanEqualOperator;
	if_true->opresulttype = BOOLOID;
	if_true->args = list_make2(condition, makeBoolConst(false, false));
	if_true->location = -1;
	set_opfuncid(if_true);

	filter->arg = (Expr *) if_true;
	filter->nulltesttype = IS_NOT_NULL;
	filter->location = -1;
	return (Expr *) filter;
}

/* Where nothing can seek to a range, one that needs its filter too would only add to each row's work. */
static bool
is_worth_adding(const Target *target, const IdRange *range)
{
	const Var *column = linitial(pull_var_clause((Node *) range->id, 0));
	bool indexed = false;
	Relation table;
	ListCell *cell;

	if (range->exact || target->entry->relkind == RELKIND_FOREIGN_TABLE || table_is_parent(target))
		return true;

	table = table_open(target->entry->relid, NoLock);
	foreach(cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
			indexed = indexed || index->rd_index->indkey.values[i] == column->varattno;
		index_close(index, AccessShareLock);
	}
	table_close(table, NoLock);
	return indexed;
}

static List *
append_range(List *result, const Target *target, Node *clause, const IdRange *range)
{
	bool stays;

	/* A join keeps its condition, and join_ranges.c finds the index. */
	if (range_needs_other_tables(range))
		return lappend(range->exact && range->equated == NULL ? list_append_unique(result, range_not_negative(range)) : result,
					   clause);

	stays = range->equated != NULL && (query_equates(target, range->equated) || query_orders_by(target, range->equated));
	if (range->low == NULL || !range->exact || stays)
		result = list_append_unique(result, range_not_negative(range));
	result = list_concat_unique(result, range_conditions(range));
	if (stays)
		return lappend(result, clause);
	return range->exact ? result : lappend(result, make_filter(clause));
}

/* Append the conditions that take the place of one, which is itself not changed. */
static List *
append_rewritten(List *result, const Target *target, Node *clause)
{
	Node *null_test = null_test_on_id(target, clause);
	IdRange range;
	List *arms = NIL;
	ListCell *arm;
	ListCell *part;

	check_stack_depth();
	if (null_test != NULL)
		return lappend(result, null_test);
	if (id_range_of(target, clause, &range) && is_worth_adding(target, &range))
		return append_range(result, target, clause, &range);
	if (!is_orclause(clause))
		return lappend(result, clause);

	foreach(arm, ((BoolExpr *) clause)->args)
	{
		List *parts = NIL;

		foreach(part, make_ands_implicit(lfirst(arm)))
			parts = append_rewritten(parts, target, lfirst(part));
		arms = lappend(arms, make_ands_explicit(parts));
	}
	return lappend(result, make_orclause(arms));
}

/* Whether a child could be given this condition once more, beside its replacement. */
static bool
can_be_handed_down(const Target *target, Node *clause)
{
	return !contain_volatile_functions(clause) && !contain_subplans(clause) &&
		   bms_membership(pull_varnos(target->root, clause)) == BMS_SINGLETON;
}

/* The originals once more, for any child that has an index or a constraint on the time. */
static List *
append_spare(List *result, const Target *parent, List *originals)
{
	Expr *spare = call_make_for_child(parent->root, linitial(call_find_times(parent, (Node *) originals)),
									  make_ands_explicit(originals), true);

	return spare == NULL ? result : lappend(result, spare);
}

/* Rewrite a list of conditions that must all hold, and keep it flat. */
List *
id_ranges_rewrite_all_of(const Target *target, List *clauses)
{
	List *result = NIL;
	List *immutable = NIL;
	bool has_default = table_may_have_default_partition(target);
	ListCell *cell;

	foreach(cell, clauses)
	{
		Node *clause = has_default ? default_partitions_protect(target->root, target->varno, lfirst(cell)) : lfirst(cell);
		bool decodes = call_find_times(target, clause) != NIL;

		if (decodes && (!any_names_format(target, clause) || list_member(append_rewritten(NIL, target, clause), clause)))
			result = append_rewritten(result, target, clause);
		else if (!decodes || (table_is_parent(target) && !can_be_handed_down(target, clause)))
			result = lappend(result, clause);
		else
			immutable = lappend(immutable, clause);
	}

	if (immutable != NIL && (table_uses_times(target, (Node *) immutable) || table_may_be_excluded_by(target, immutable)))
		result = list_concat(result, immutable);
	else if (immutable != NIL)
	{
		foreach(cell, immutable)
			result = append_rewritten(result, target, lfirst(cell));
		if (table_is_parent(target))
			result = append_spare(result, target, immutable);
	}
	return foreign_limits_as_parameters(target, result);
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
		from->quals = (Node *) id_ranges_rewrite_all_of(target, (List *) from->quals);
	}
	else if (IsA(node, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) node;

		rewrite_join_tree(target, join->larg);
		rewrite_join_tree(target, join->rarg);

		/* A full join uses no index, and cannot always be planned with a range. */
		if (join->jointype != JOIN_FULL)
			join->quals = (Node *) id_ranges_rewrite_all_of(target, (List *) join->quals);
	}
}

void
id_ranges_rewrite_query(const Target *target)
{
	rewrite_join_tree(target, (Node *) target->root->parse->jointree);
}

void
id_ranges_rewrite_policies(const Target *target)
{
	ListCell *cell;

	foreach(cell, target->entry->securityQuals)
		lfirst(cell) = id_ranges_rewrite_all_of(target, lfirst(cell));
}
