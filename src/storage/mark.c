/*-------------------------------------------------------------------------
 * mark.c
 *	  The mark: a time that all of a database's IDs lie before.
 *
 * The values travel in dumps, so their encoding can never change:
 *
 * mark   a timestamptz, as microseconds since 2000
 * token  a generator's random token, or NO_TOKEN
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"

#include "storage/mark.h"

Mark
mark_read(void)
{
	Mark mark;

	mark.time = state_read(STATE_MARK, &mark.lsn);
	mark.token = state_read(STATE_TOKEN, NULL);
	return mark;
}

/*
 * Write what differs from the old mark, and from the old record unless that is
 * NULL.  All of it is durable on return, at the cost of at most one flush.  The
 * caller holds the lock.
 */
void
mark_save(const Mark *old, TimestampTz time, int64 token, const Record *record, const Format *format)
{
	StateValue values[MAX_STATE_VALUES];
	int count = 0;
	XLogRecPtr lsn;

	if (time != old->time)
		values[count++] = (StateValue){STATE_MARK, time};

	/* Setting a floor ends leases in other databases too; the flush paces that. */
	if (token != old->token || token == NO_TOKEN)
		values[count++] = (StateValue){STATE_TOKEN, token};
	if (record != NULL)
		count += record_encode(record, format, &values[count]);
	lsn = state_write(values, count);

	/* The old mark too: a restore's setval() is visible before it is durable. */
	XLogFlush(Max(lsn, old->lsn));
}
