/*-------------------------------------------------------------------------
 * copy_batches.c
 *	  Let COPY keep its batches under a default that issues IDs.
 *
 * COPY gives up its batches for any volatile default but nextval(), in case
 * the default reads the table.  Ours does not, so outside a query, where
 * there is no planner root, the call becomes
 *
 * 		COALESCE(snowflake_internal_nextval(NULL), nextval(0))
 *
 * The first arm is the same C function, declared STABLE.  The second never
 * runs, and keeps the whole volatile for everyone except COPY: ADD COLUMN
 * must still give each row an ID of its own.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "nodes/makefuncs.h"
#include "nodes/supportnodes.h"
#include "utils/fmgroids.h"

#include "planner/calls.h"

PG_FUNCTION_INFO_V1(snowflake_internal_nextval_support);

Datum
snowflake_internal_nextval_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request = (SupportRequestSimplify *) PG_GETARG_POINTER(0);
	CoalesceExpr *result;
	Expr *twin;
	Const *no_sequence;

	if (!IsA(request, SupportRequestSimplify) || request->root != NULL ||
		!call_is_allowed(request->fcall->funcid) || !call_is_allowed(F_NEXTVAL))
		PG_RETURN_POINTER(NULL);

	twin = call_make(request->fcall->funcid, "snowflake_internal_nextval",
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
