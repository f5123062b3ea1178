/*-------------------------------------------------------------------------
 * record.h
 *	  What a database remembers: its format (the record) and its mark.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_RECORD_H
#define SNOWFLAKE_RECORD_H

#include "access/xlogdefs.h"

#include "format/format.h"

#pragma GCC visibility push(hidden)

/* No generator has this token, so a mark that bears it is always a floor. */
#define NO_TOKEN 0

typedef struct Mark
{
	TimestampTz time; /* every ID of the database has an earlier time */
	int64 token;	  /* of the generator that wrote it */
	XLogRecPtr lsn;	  /* durable once WAL is flushed to here */
} Mark;

typedef enum RecordState
{
	RECORD_NONE,
	RECORD_PRESENT,
	RECORD_DAMAGED
} RecordState;

extern RecordState record_read(Format *format);
extern Format record_format_in_force(bool *recorded);
extern Mark record_read_mark(void);

/* The caller of these holds state_lock(). */
extern void record_save(const Mark *old, TimestampTz time, int64 token, const Format *first_format);
extern void record_forget_format(void);

#pragma GCC visibility pop

#endif
