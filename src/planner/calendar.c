/*-------------------------------------------------------------------------
 * calendar.c
 *	  See through dates, time zones, date_trunc and ages to the time beneath.
 *
 * A bound on such an expression is carried inwards, step by step, by calls of
 * the functions in functions/calendar_bounds.c.  Local time runs backwards at a
 * change of offset, so the result is only sure to be wide enough: it is safe
 * beside the original condition, and never in its place.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"

#include "planner/calendar.h"
#include "planner/planner_compat.h"

#define NONE (-1)

/*
 * A built-in function, and where its arguments stand.  It takes a timestamptz
 * to local time, then truncates if it has a unit or returns a date, and then
 * goes back to an instant if it returns a timestamptz.
 */
typedef struct Step
{
	Oid function;
	int value;
	int zone;
	int unit;
} Step;

static const Step steps[] = {
	{F_DATE_TIMESTAMPTZ, 0, NONE, NONE},
	{F_DATE_TIMESTAMP, 0, NONE, NONE},
	{F_TIMESTAMP_TIMESTAMPTZ, 0, NONE, NONE},
	{F_TIMESTAMP_DATE, 0, NONE, NONE},
	{F_TIMESTAMPTZ_TIMESTAMP, 0, NONE, NONE},
	{F_TIMESTAMPTZ_DATE, 0, NONE, NONE},
	{F_TIMEZONE_TIMESTAMPTZ, 0, NONE, NONE},
	{F_TIMEZONE_TEXT_TIMESTAMPTZ, 1, 0, NONE},
	{F_TIMEZONE_TEXT_TIMESTAMP, 1, 0, NONE},
	{F_TIMEZONE_INTERVAL_TIMESTAMPTZ, 1, 0, NONE},
	{F_TIMEZONE_INTERVAL_TIMESTAMP, 1, 0, NONE},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ, 1, NONE, 0},
	{F_DATE_TRUNC_TEXT_TIMESTAMP, 1, NONE, 0},
	{F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, 1, 2, 0},
};

static const Step *
find_step(const Node *node)
{
	if (IsA(node, FuncExpr))
		for (size_t i = 0; i < lengthof(steps); i++)
			if (steps[i].function == ((const FuncExpr *) node)->funcid)
				return &steps[i];
	return NULL;
}

static void *
argument(const Node *node, int position)
{
	return position == NONE ? NULL : list_nth(((const FuncExpr *) node)->args, position);
}

static Node *
beneath_steps(Node *node)
{
	for (const Step *step = find_step(node); step != NULL; step = find_step(node))
		node = argument(node, step->value);
	return node;
}

/* The two sides of a difference between instants; NIL for anything else. */
static List *
age_sides(const Node *node)
{
	const OpExpr *difference = (const OpExpr *) node;

	return IsA(node, OpExpr) && difference->opfuncid == F_TIMESTAMPTZ_MI ? difference->args : NIL;
}

/* The time of the table's ID that an expression is made from, or is.  NULL if there is none. */
FuncExpr *
calendar_find_time(const Target *target, Node *subject)
{
	List *sides = age_sides(subject);
	ListCell *cell;

	foreach(cell, sides != NIL ? sides : list_make1(subject))
		if (call_is_time(target, beneath_steps(lfirst(cell))))
			return (FuncExpr *) beneath_steps(lfirst(cell));
	return NULL;
}

static Edge
undo_zone(Oid sibling, const char *name, Edge edge, Expr *zone)
{
	List *arguments = list_make2(edge.bound, makeBoolConst(edge.upper, false));

	edge.bound = call_make(sibling, name, zone == NULL ? arguments : lappend(arguments, zone));
	return edge;
}

static Edge
undo_truncation(Oid sibling, Edge edge, Expr *unit)
{
	if (unit == NULL)
		unit = (Expr *) makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum("day"), false, false);
	edge.bound = call_make(sibling, "snowflake_internal_untruncate",
						   list_make4(edge.bound, makeBoolConst(edge.upper, false),
									  makeBoolConst(edge.inclusive, false), unit));
	edge.inclusive = !edge.upper;
	return edge;
}

static Edge
undo_step(Oid sibling, const Node *node, const Step *step, Edge edge)
{
	if (exprType(node) == TIMESTAMPTZOID)
		edge = undo_zone(sibling, "snowflake_internal_local", edge, argument(node, step->zone));
	if (exprType(node) == DATEOID || step->unit != NONE)
		edge = undo_truncation(sibling, edge, argument(node, step->unit));
	if (exprType(argument(node, step->value)) == TIMESTAMPTZOID)
		edge = undo_zone(sibling, "snowflake_internal_instant", edge, argument(node, step->zone));
	return edge;
}

/* Between types, a comparison takes a date for its midnight, in the connection's time zone. */
static Edge
undo_mixed_types(Oid sibling, Oid subject_type, Edge edge)
{
	Oid bound_type = exprType((Node *) edge.bound);

	if (subject_type == TIMESTAMPTZOID && bound_type != TIMESTAMPTZOID)
		edge.bound = call_make(sibling, "snowflake_internal_bound", list_make1(edge.bound));
	else if (subject_type != TIMESTAMPTZOID && bound_type == TIMESTAMPTZOID)
		edge = undo_zone(sibling, "snowflake_internal_local", edge, NULL);
	else if (bound_type == DATEOID)
		edge.bound = call_make(sibling, "snowflake_internal_midnight", list_make1(edge.bound));
	return edge;
}

/* Turn an edge of the subject into one of the call, which calendar_find_time() found in it. */
Edge
calendar_undo(const FuncExpr *call, Node *subject, Edge edge)
{
	Oid sibling = call->funcid;
	List *sides = age_sides(subject);

	if (sides != NIL)
	{
		bool subtracted = beneath_steps(linitial(sides)) != (const Node *) call;

		subject = list_nth(sides, subtracted ? 1 : 0);
		edge.upper = edge.upper != subtracted;
		edge.bound = call_make(sibling, "snowflake_internal_shift",
							   list_make4(list_nth(sides, subtracted ? 0 : 1), makeBoolConst(edge.upper, false),
										  edge.bound, makeBoolConst(subtracted, false)));
	}
	else
		edge = undo_mixed_types(sibling, exprType(subject), edge);

	for (const Step *step = find_step(subject); step != NULL; step = find_step(subject))
	{
		edge = undo_step(sibling, subject, step, edge);
		subject = argument(subject, step->value);
	}
	return edge;
}
