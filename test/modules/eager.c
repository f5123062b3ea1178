/*-------------------------------------------------------------------------
 * eager.c
 *	  For tests: treat a default as Citus does.
 *
 * It simplifies the expression with no planner root, and then evaluates each call
 * in it, whether or not the executor would have reached that call.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "fmgr.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(simplified_default);
PG_FUNCTION_INFO_V1(evaluated_default);

/* Of the table's first column. */
static Node *
simplify_default(Oid relid, int times)
{
	Relation table = relation_open(relid, AccessShareLock);
	Node *expression = build_column_default(table, 1);

	relation_close(table, AccessShareLock);
	for (int i = 0; i < times; i++)
		expression = eval_const_expressions(NULL, expression);
	return expression;
}

static Node *
evaluate_calls(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
	node = expression_tree_mutator(node, evaluate_calls, context);
	if (!IsA(node, FuncExpr) && !IsA(node, CoalesceExpr))
		return node;
	return (Node *) evaluate_expr((Expr *) node, exprType(node), -1, InvalidOid);
}

Datum
simplified_default(PG_FUNCTION_ARGS)
{
	Node *expression = simplify_default(PG_GETARG_OID(0), PG_GETARG_INT32(1));

	PG_RETURN_TEXT_P(cstring_to_text(deparse_expression(expression, NIL, false, false)));
}

Datum
evaluated_default(PG_FUNCTION_ARGS)
{
	Node *value = evaluate_calls(simplify_default(PG_GETARG_OID(0), 1), NULL);

	return castNode(Const, value)->constvalue;
}
