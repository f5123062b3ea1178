/*-------------------------------------------------------------------------
 * nextval.c
 *	  snowflake_nextval() and snowflake_lastval().
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "fmgr.h"
#include "miscadmin.h"

#include "lease.h"
#include "nextval.h"

#define NO_ID (-1)

PG_FUNCTION_INFO_V1(snowflake_nextval);
PG_FUNCTION_INFO_V1(snowflake_lastval);

static int64 last_id = NO_ID;

/* Any call may have to write the mark, so every call is held to this. */
void
nextval_check_writable(const char *action)
{
	if (XactReadOnly && RecoveryInProgress())
		ereport(ERROR,
				(errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				 errmsg("cannot %s on a standby", action),
				 errdetail("The server is in recovery, so every transaction is read-only."),
				 errhint("Connect to the primary, or promote this server.")));
	if (XactReadOnly)
		ereport(ERROR,
				(errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				 errmsg("cannot %s in a read-only transaction", action),
				 errdetail("The call may write the database's mark, and \"transaction_read_only\" is on."),
				 errhint("Start the transaction with BEGIN READ WRITE.")));
	PreventCommandIfParallelMode("a function that issues Snowflake IDs");
}

Datum
snowflake_nextval(PG_FUNCTION_ARGS)
{
	Obstacle obstacle;

	if (unlikely(XactReadOnly || IsInParallelMode()))
		nextval_check_writable("generate ID");

	if (unlikely(!lease_try_issue(&last_id, &obstacle)))
	{
		Waiter waiter = {0};

		do
			clock_wait(&waiter, &obstacle);
		while (!lease_try_issue(&last_id, &obstacle));
	}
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
