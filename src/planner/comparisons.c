/*-------------------------------------------------------------------------
 * comparisons.c
 *	  The range of IDs that a comparison on time allows.
 *
 * That is safe if the bound stays the same while the table is scanned.  The
 * limits are calls, not constants, so a cached plan follows the format.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "planner/calendar.h"
#include "planner/comparisons.h"

bool
comparison_match(const Target *target, Oid operator, Node * left, Node *right, Comparison *comparison)
{
	bool on_left = calendar_find_time(target, left) != NULL;
	Oid family;
	int strategy;

	comparison->subject = on_left ? left : right;
	comparison->bound = (Expr *) (on_left ? right : left);
	comparison->call = calendar_find_time(target, comparison->subject);
	if (comparison->call == NULL)
		return false;

	/* One family holds all comparisons among timestamptz, timestamp and date. */
	family = lookup_type_cache(exprType(comparison->subject), TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	strategy = get_op_opfamily_strategy(operator, family);
	comparison->strategy = on_left ? strategy : BTMaxStrategyNumber + 1 - strategy;
	return strategy != InvalidStrategy;
}

bool
comparison_match_clause(const Target *target, Node *clause, Comparison *comparison)
{
	OpExpr *operation = (OpExpr *) clause;

	return IsA(clause, OpExpr) && list_length(operation->args) == 2 &&
		   comparison_match(target, operation->opno, linitial(operation->args), lsecond(operation->args), comparison);
}

static bool
add_limit(const Target *target, const Comparison *comparison, bool upper, IdRange *range)
{
	const FuncExpr *call = comparison->call;
	Edge edge = {.bound = comparison->bound,
				 .upper = upper,
				 .inclusive = comparison->strategy != BTLessStrategyNumber &&
							  comparison->strategy != BTGreaterStrategyNumber};
	Expr *limit;

	edge = calendar_undo(call, comparison->subject, edge);
	limit = call_make(call->funcid, edge.upper ? "snowflake_internal_max_id" : "snowflake_internal_min_id",
					  list_concat(list_make2(edge.bound, makeBoolConst(edge.inclusive, false)),
								  list_copy_tail(call->args, 1)));
	if (limit == NULL || !call_input_is_fixed(target, (Node *) limit))
		return false;

	/* With a named format and a constant time, the limit is a constant. */
	*(edge.upper ? &range->high : &range->low) = (Expr *) eval_const_expressions(target->root, (Node *) copyObject(limit));
	return true;
}

/* False if there is none, or if the user may not make the calls. */
bool
comparison_range(const Target *target, const Comparison *comparison, IdRange *range)
{
	*range = (IdRange){.id = linitial(comparison->call->args),
					   .exact = comparison->subject == (Node *) comparison->call,
					   .equated = comparison->strategy == BTEqualStrategyNumber ? comparison->subject : NULL};

	/* From here on, the plan depends on who may execute what. */
	target->root->glob->dependsOnRole = true;
	return call_is_allowed(comparison->call->funcid) &&
		   (comparison->strategy < BTEqualStrategyNumber || add_limit(target, comparison, false, range)) &&
		   (comparison->strategy > BTEqualStrategyNumber || add_limit(target, comparison, true, range));
}

bool
range_needs_other_tables(const IdRange *range)
{
	return contain_var_clause((Node *) range->low) || contain_var_clause((Node *) range->high);
}

static Oid
id_operator(int16 strategy)
{
	return get_opfamily_member(INTEGER_BTREE_FAM_OID, INT8OID, INT8OID, strategy);
}

static List *
append_condition(List *conditions, Expr *id, int16 strategy, Expr *limit)
{
	Expr *condition;

	if (limit == NULL)
		return conditions;
	condition = make_opclause(id_operator(strategy), BOOLOID, false, copyObject(id), limit, InvalidOid, InvalidOid);
	set_opfuncid((OpExpr *) condition);
	return lappend(conditions, condition);
}

List *
range_conditions(const IdRange *range)
{
	return append_condition(append_condition(NIL, range->id, BTGreaterEqualStrategyNumber, range->low),
							range->id, BTLessEqualStrategyNumber, range->high);
}

/*
 * A negative ID has no time, and must not be deleted as an old one.  This is
 * written "id >= ANY ('{0}')", since the planner would pair "id >= 0" with an
 * upper limit that it does not know yet, and guess that they leave few rows.
 */
Expr *
range_not_negative(const IdRange *range)
{
	ScalarArrayOpExpr *condition = makeNode(ScalarArrayOpExpr);
	Datum zero = Int64GetDatum(0);
	ArrayType *zeros = construct_array(&zero, 1, INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE);

	condition->opno = id_operator(BTGreaterEqualStrategyNumber);
	condition->useOr = true;
	condition->args = list_make2(copyObject(range->id),
								 makeConst(INT8ARRAYOID, -1, InvalidOid, -1, PointerGetDatum(zeros), false, false));
	condition->location = -1;
	set_sa_opfuncid(condition);
	return (Expr *) condition;
}
