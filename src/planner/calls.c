/*-------------------------------------------------------------------------
 * calls.c
 *	  Planner support functions, and the calls that rewrites are made of.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "settings/settings.h"
#include "planner/calls.h"

#define MAX_ARGUMENTS 4

PG_FUNCTION_INFO_V1(snowflake_internal_decode_support);
PG_FUNCTION_INFO_V1(snowflake_internal_nextval_support);

/* A rewrite must neither grant what was revoked nor fail for lack of a right. */
bool
support_may_execute(Oid function)
{
#if PG_VERSION_NUM >= 160000
	return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#else
	return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#endif
}

/*
 * A call of the function with exactly these argument types that lies in the
 * same schema as "sibling".  NULL if there is none that the user may execute.
 */
Expr *
support_make_call(Oid sibling, const char *name, List *arguments)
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
	if (!OidIsValid(function) || !support_may_execute(function))
		return NULL;
	return (Expr *) makeFuncExpr(function, get_func_rettype(function), arguments,
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

/*
 * Being called at all makes the planner load the library, so that the hook in
 * planner.c is there for a connection's first query.
 *
 * It is also the leader's chance to refuse a setting that was dropped at load,
 * which a parallel worker would never hear of.
 */
Datum
snowflake_internal_decode_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestSimplify) &&
		func_volatile(((SupportRequestSimplify *) request)->fcall->funcid) == PROVOLATILE_STABLE)
		settings_check_allowed();
	PG_RETURN_POINTER(NULL);
}

/*
 * COPY gives up its batches for any volatile default but nextval(), in case
 * the default reads the table.  Ours does not, so outside a query, where
 * there is no planner root, the call becomes
 *
 *		COALESCE(snowflake_internal_nextval(NULL), nextval(0))
 *
 * The first arm is the same C function, declared STABLE.  The second never
 * runs, and keeps the whole volatile for everyone except COPY: ADD COLUMN
 * must still give each row an ID of its own.
 */
Datum
snowflake_internal_nextval_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request = (SupportRequestSimplify *) PG_GETARG_POINTER(0);
	CoalesceExpr *result;
	Expr *twin;
	Const *no_sequence;

	if (!IsA(request, SupportRequestSimplify) || request->root != NULL ||
		!support_may_execute(request->fcall->funcid) || !support_may_execute(F_NEXTVAL))
		PG_RETURN_POINTER(NULL);

	twin = support_make_call(request->fcall->funcid, "snowflake_internal_nextval",
							 list_make1(makeNullConst(INTERNALOID, -1, InvalidOid)));
	if (twin == NULL)
		PG_RETURN_POINTER(NULL);

	no_sequence = makeConst(REGCLASSOID, -1, InvalidOid, sizeof(Oid),
							ObjectIdGetDatum(InvalidOid), false, true);
	result = makeNode(CoalesceExpr);
	result->coalescetype = INT8OID;
	result->location = -1;
	result->args = list_make2(twin, makeFuncExpr(F_NEXTVAL, INT8OID, list_make1(no_sequence),
												 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
	PG_RETURN_POINTER(result);
}
