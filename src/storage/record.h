/*-------------------------------------------------------------------------
 * record.h
 *	  The record: the format that a database has stored.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_RECORD_H
#define SNOWFLAKE_RECORD_H

#include "format/format.h"
#include "storage/sequences.h"

#pragma GCC visibility push(hidden)

typedef enum RecordState
{
	RECORD_NONE,
	RECORD_PRESENT,
	RECORD_DAMAGED
} RecordState;

extern RecordState record_read(Format *format);
extern __attribute__((noreturn)) void record_refuse_damaged(void);
extern int record_encode(const Format *format, StateValue *values);
extern void record_forget(void);

#pragma GCC visibility pop

#endif
