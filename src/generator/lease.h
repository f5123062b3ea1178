/*-------------------------------------------------------------------------
 * lease.h
 *	  Issue IDs that a durable mark covers.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_LEASE_H
#define SNOWFLAKE_LEASE_H

#include "access/xact.h"

#include "generator/wait.h"
#include "storage/mark.h"
#include "storage/sequence_page.h"

extern bool lease_try_issue(int64 *id, int64 promised_tick, Obstacle *obstacle);
extern Obstacle lease_floor(const Format *format, const Mark *mark, const GeneratorView *view);
extern void lease_revoke_all(void);

/* Issue an ID, and wait for the clock if need be. */
static inline void
lease_issue(int64 *id)
{
	Obstacle obstacle;

	/* Any call may have to write the mark.  A standby never holds a lease. */
	if (unlikely(XactReadOnly || IsInParallelMode()))
		sequence_check_writable("generate ID");

	if (unlikely(!lease_try_issue(id, NO_PROMISE, &obstacle)))
	{
		Waiter waiter = {.promised_tick = NO_PROMISE};

		do
			wait_for(&waiter, &obstacle);
		while (!lease_try_issue(id, waiter.promised_tick, &obstacle));
	}
}

#endif
