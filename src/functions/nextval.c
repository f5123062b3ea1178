/*-------------------------------------------------------------------------
 * nextval.c
 *	  snowflake_nextval() and snowflake_lastval().
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"

#include "exports.h"
#include "generator/lease.h"

#define NO_ID (-1)

PG_FUNCTION_INFO_V1(snowflake_nextval);
PG_FUNCTION_INFO_V1(snowflake_lastval);

static int64 last_id = NO_ID;

Datum
snowflake_nextval(PG_FUNCTION_ARGS)
{
	lease_issue(&last_id);
	PG_RETURN_INT64(last_id);
}

Datum
snowflake_lastval(PG_FUNCTION_ARGS)
{
	if (last_id == NO_ID)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("snowflake_lastval is not yet defined in this session"),
				 errdetail("This connection has not been issued an ID."),
				 errhint("Call snowflake_nextval() first, or use INSERT ... RETURNING.")));
	PG_RETURN_INT64(last_id);
}
