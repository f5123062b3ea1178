/*-------------------------------------------------------------------------
 * keyset.c
 *	  The range of IDs that holds the next pages of a listing by time.
 *
 * 	(time, id) < ($1, $2)
 * 	time < $1 OR (time = $1 AND id < $2)
 *
 * Whatever the later keys are, both imply time <= $1.  That range is safe beside
 * the condition, which still has to sort out the rows of that very time.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "planner/keyset.h"

static bool
is_upper(const Comparison *comparison)
{
	return comparison->strategy < BTEqualStrategyNumber;
}

static bool
inclusive_range(const Target *target, Comparison comparison, bool upper, IdRange *range)
{
	bool found;

	comparison.strategy = upper ? BTLessEqualStrategyNumber : BTGreaterEqualStrategyNumber;
	found = comparison_range(target, &comparison, range);
	range->exact = false;
	return found;
}

static bool
row_range(const Target *target, const RowCompareExpr *row, IdRange *range)
{
	Comparison first;

	return comparison_match(target, linitial_oid(row->opnos), linitial(row->largs), linitial(row->rargs), &first) &&
		   inclusive_range(target, first, is_upper(&first), range);
}

/* Find "time = ..." among the conditions of an arm that breaks a tie. */
static bool
match_tie(const Target *target, Node *arm, const Comparison *first, Comparison *tie)
{
	ListCell *cell;

	if (is_andclause(arm))
		foreach(cell, ((BoolExpr *) arm)->args)
			if (comparison_match_clause(target, lfirst(cell), tie) &&
				tie->strategy == BTEqualStrategyNumber && equal(tie->subject, first->subject))
				return !IsA(tie->bound, Const) || !IsA(first->bound, Const) || equal(tie->bound, first->bound);
	return false;
}

/* An ORM sends the time as two parameters, which might differ.  A NULL limit allows no row, and is passed over. */
static Expr *
widest(Expr *limit, Expr *other, MinMaxOp direction)
{
	MinMaxExpr *both;

	if (equal(limit, other))
		return limit;
	both = makeNode(MinMaxExpr);
	both->minmaxtype = INT8OID;
	both->op = direction;
	both->args = list_make2(limit, other);
	both->location = -1;
	return (Expr *) both;
}

static bool
arms_range(const Target *target, List *arms, IdRange *range)
{
	Comparison first;
	ListCell *first_arm;
	ListCell *cell;

	foreach(first_arm, arms)
		if (comparison_match_clause(target, lfirst(first_arm), &first))
			break;
	if (first_arm == NULL || first.strategy == BTEqualStrategyNumber ||
		!inclusive_range(target, first, is_upper(&first), range))
		return false;

	foreach(cell, arms)
	{
		Comparison tie;
		IdRange tied;

		if (cell == first_arm)
			continue;
		if (!match_tie(target, lfirst(cell), &first, &tie) || !inclusive_range(target, tie, is_upper(&first), &tied))
			return false;
		range->low = widest(range->low, tied.low, IS_LEAST);
		range->high = widest(range->high, tied.high, IS_GREATEST);
	}
	return true;
}

bool
keyset_range(const Target *target, Node *clause, IdRange *range)
{
	if (IsA(clause, RowCompareExpr))
		return row_range(target, (RowCompareExpr *) clause, range);
	return is_orclause(clause) && arms_range(target, ((BoolExpr *) clause)->args, range);
}
