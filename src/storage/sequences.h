/*-------------------------------------------------------------------------
 * sequences.h
 *	  The four numbers that a database keeps on disk.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_SEQUENCES_H
#define SNOWFLAKE_SEQUENCES_H

#include "access/xlogdefs.h"
#include "utils/relcache.h"

#pragma GCC visibility push(hidden)

typedef enum StateField
{
	STATE_EPOCH,
	STATE_LAYOUT,
	STATE_TOKEN,
	STATE_MARK,
	STATE_FIELD_COUNT
} StateField;

typedef struct StateValue
{
	StateField field;
	int64 value;
} StateValue;

/* Grows when the sequences may have been dropped or replaced; for caches. */
extern uint64 sequences_changes;

extern void sequences_init(void);
extern void sequences_check_writable(const char *action);
extern int64 sequences_read(StateField field, XLogRecPtr *lsn);
extern XLogRecPtr sequences_write(const StateValue *values, int count);
extern Relation sequences_lock(bool wait);
extern void sequences_unlock(Relation lock);
extern Oid sequences_identity(void);

#pragma GCC visibility pop

#endif
