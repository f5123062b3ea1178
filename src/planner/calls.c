/*-------------------------------------------------------------------------
 * calls.c
 *	  Recognise this extension's calls, and build those that rewrites are made of.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "compat.h"
#include "planner/calls.h"

#define MAX_ARGUMENTS 4

extern PGDLLEXPORT Datum snowflake_to_timestamp(PG_FUNCTION_ARGS);

/* The ID in snowflake_to_timestamp(id, ...), if it is a column; else NULL. */
Var *
call_id_column(const FuncExpr *call)
{
	Node *id = linitial(call->args);

	/* A domain over bigint. */
	if (IsA(id, RelabelType))
		id = (Node *) ((RelabelType *) id)->arg;
	return IsA(id, Var) ? (Var *) id : NULL;
}

/* Whether this is snowflake_to_timestamp() of a column, in either signature. */
bool
call_is_time_of_column(Node *node)
{
	FuncExpr *call = (FuncExpr *) node;
	FmgrInfo function;

	if (!IsA(node, FuncExpr) || call->funcresulttype != TIMESTAMPTZOID ||
		call->args == NIL || call_id_column(call) == NULL)
		return false;

	/* Its address, unlike its name, cannot belong to someone else's function. */
	fmgr_info(call->funcid, &function);
	return function.fn_addr == snowflake_to_timestamp;
}

/* A rewrite must neither grant what was revoked nor fail for lack of a right. */
bool
call_is_allowed(Oid function)
{
	return function_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
}

/*
 * A call of the function with exactly these argument types that lies in the
 * same schema as "sibling".  NULL if there is none that the user may execute.
 */
Expr *
call_make(Oid sibling, const char *name, List *arguments)
{
	Oid types[MAX_ARGUMENTS];
	int count = list_length(arguments);
	Oid function;

	Assert(count <= MAX_ARGUMENTS);
	for (int i = 0; i < count; i++)
		types[i] = exprType(list_nth(arguments, i));

	function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
							   PointerGetDatum(buildoidvector(types, count)),
							   ObjectIdGetDatum(get_func_namespace(sibling)));
	if (!OidIsValid(function) || !call_is_allowed(function))
		return NULL;
	return (Expr *) makeFuncExpr(function, get_func_rettype(function), arguments,
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}
