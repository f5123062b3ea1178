/*-------------------------------------------------------------------------
 * locked_access.c
 *	  Read the sequences, and write them under the one lock that writers share.
 *
 * Every insert of a database soon needs that lock, so its holder must never
 * depend on anyone else:
 *
 * - It sends nothing to its client, which may have stopped reading.  PostgreSQL
 *   sends an error before it releases locks, so they are released here first.
 *   Lesser messages go only to the log, and interrupts wait, since a FATAL
 *   cannot be caught.
 * - It waits for no other lock.  All the sequences are open beforehand.
 *
 * Nor does anyone here wait for one sequence while holding another.  Scripts
 * visit them by name, by OID or backwards, and no one order suits them all.
 *
 * The lock is on the mark's tuple.  A strong lock on the relation would wait
 * for any open transaction that has looked at pg_sequences.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "storage/lock.h"

#include "compat.h"
#include "storage/locked_access.h"
#include "storage/sequence_page.h"

/*
 * A transaction that has read two of the sequences, each with a script queued
 * behind it, is granted either at once but never both without waiting.
 */
#define MAX_RETREATS 100

static Oid locked_relids[STATE_FIELD_COUNT];
static Relation open_rels[STATE_FIELD_COUNT];
static bool holds_lock = false;
static ItemPointerData mark_tuple = {.ip_posid = FirstOffsetNumber};

static void
release_all(void)
{
	if (holds_lock)
		UnlockTuple(open_rels[STATE_MARK], &mark_tuple, ExclusiveLock);
	holds_lock = false;

	for (int i = 0; i < STATE_FIELD_COUNT; i++)
	{
		if (open_rels[i] != NULL)
			relation_close(open_rels[i], NoLock);
		if (OidIsValid(locked_relids[i]))
			UnlockRelationOid(locked_relids[i], RowExclusiveLock);
		open_rels[i] = NULL;
		locked_relids[i] = InvalidOid;
	}
}

/*
 * False if the sequence is locked against us, or was replaced meanwhile.  Even
 * a reader needs this mode, or ALTER SEQUENCE could remove the file under it.
 */
static bool
open_one(StateField field, bool wait)
{
	Oid relid = sequences_find(field);

	if (!OidIsValid(relid))
		return true;
	if (wait)
		LockRelationOid(relid, RowExclusiveLock);
	else if (!ConditionalLockRelationOid(relid, RowExclusiveLock))
		return false;
	locked_relids[field] = relid;
	open_rels[field] = sequences_open(field, relid);
	return open_rels[field] != NULL;
}

/* Where one is not to be had, let go of the others and start again from it. */
static bool
open_all(bool wait)
{
	int first = 0;
	int opened = 0;
	int retreats = 0;

	while (opened < STATE_FIELD_COUNT)
	{
		int field = (first + opened) % STATE_FIELD_COUNT;

		if (open_one(field, wait && (opened == 0 || retreats >= MAX_RETREATS)))
		{
			opened++;
			continue;
		}
		if (!wait)
			return false;
		release_all();
		first = field;
		opened = 0;
		retreats++;
	}
	return true;
}

static bool
lock_and_run(bool wait, LockedWork work, void *argument)
{
	bool locked = true;

	/* From before the wait, which is for one flush, and may end at any moment. */
	client_min_messages = ERROR;
	HOLD_INTERRUPTS();

	if (wait)
		LockTuple(open_rels[STATE_MARK], &mark_tuple, ExclusiveLock);
	else
		locked = try_lock_tuple(open_rels[STATE_MARK], &mark_tuple, ExclusiveLock);
	holds_lock = locked;
	if (locked)
		work(argument);
	release_all();

	RESUME_INTERRUPTS();
	return locked;
}

/*
 * Do some work as the only writer of the sequences.  Without "wait",
 * return false if there is another, or if a script has locked one of them.
 */
bool
state_with_lock(bool wait, LockedWork work, void *argument)
{
	int client_level = client_min_messages;
	volatile bool done = false;

	sequence_check_writable("write the ID mark");
	PG_TRY();
	{
		done = open_all(wait) && lock_and_run(wait, work, argument);
	}
	PG_FINALLY();
	{
		release_all();
		client_min_messages = client_level;
	}
	PG_END_TRY();
	return done;
}

/* Return once whoever is writing now has finished.  The caller does not hold the lock. */
void
state_await_writer(void)
{
	Oid relid = sequences_find(STATE_MARK);
	LOCKTAG tag;

	SET_LOCKTAG_TUPLE(tag, MyDatabaseId, relid, 0, FirstOffsetNumber);
	HOLD_INTERRUPTS();
	(void) LockAcquire(&tag, ShareLock, false, false);
	LockRelease(&tag, ShareLock, false);
	RESUME_INTERRUPTS();
}

/* Tells these sequences from those of an extension that was dropped. */
Oid
state_identity(void)
{
	return holds_lock ? locked_relids[STATE_MARK] : sequences_find(STATE_MARK);
}

static int64
read_open(StateField field, XLogRecPtr *lsn)
{
	return open_rels[field] != NULL ? sequence_page_read(open_rels[field], lsn) : 0;
}

/*
 * Works with or without the lock.  The value is durable once WAL is flushed
 * to *lsn; lsn may be NULL.  An optional sequence that is missing reads as 0,
 * and a write to it is left out.
 */
int64
state_read(StateField field, XLogRecPtr *lsn)
{
	volatile int64 value = 0;

	if (holds_lock)
		return read_open(field, lsn);

	PG_TRY();
	{
		while (!open_one(field, true))
			release_all();
		value = read_open(field, lsn);
	}
	PG_FINALLY();
	{
		release_all();
	}
	PG_END_TRY();
	return value;
}

/*
 * Write the values in order, under the lock.  Others see them at once, and no
 * rollback undoes them, so all that can fail comes before the first.  They are
 * durable once WAL is flushed to the result.
 */
XLogRecPtr
state_write(const StateValue *values, int count)
{
	Buffer buffers[MAX_STATE_VALUES];
	XLogRecPtr lsn = InvalidXLogRecPtr;

	Assert(holds_lock && count <= MAX_STATE_VALUES);
	for (int i = 0; i < count; i++)
		buffers[i] = open_rels[values[i].field] != NULL ? sequence_page_pin(open_rels[values[i].field]) : InvalidBuffer;
	for (int i = 0; i < count; i++)
		if (buffers[i] != InvalidBuffer)
			lsn = sequence_page_write(open_rels[values[i].field], buffers[i], values[i].value);
	return lsn;
}
