/*-------------------------------------------------------------------------
 * locked_access.h
 *	  Read the sequences, and write them under the one lock that writers share.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_LOCKED_ACCESS_H
#define SNOWFLAKE_LOCKED_ACCESS_H

#include "access/xlogdefs.h"

#include "storage/sequences.h"

/* The most that one write sets: the mark, the token, a record and its copy. */
#define MAX_STATE_VALUES 7

typedef struct StateValue
{
	StateField field;
	int64 value;
} StateValue;

/* Must neither wait nor look at the catalogs, and may throw. */
typedef void (*LockedWork)(void *argument);

extern bool state_with_lock(bool wait, LockedWork work, void *argument);
extern void state_await_writer(void);
extern Oid state_identity(void);
extern int64 state_read(StateField field, XLogRecPtr *lsn);
extern XLogRecPtr state_write(const StateValue *values, int count);

#endif
