/*-------------------------------------------------------------------------
 * record.h
 *	  The record: the format that a database has stored.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_RECORD_H
#define SNOWFLAKE_RECORD_H

#include "format/format.h"
#include "storage/locked_access.h"

typedef enum RecordState
{
	RECORD_NONE,
	RECORD_PRESENT,
	RECORD_WIPED, /* its values are 0 or 1, as a clean-up script leaves them */
	RECORD_DAMAGED,
	RECORD_CONTESTED /* the database has more than one format, as after a load */
} RecordState;

typedef struct RecordValues
{
	int64 epoch;
	int64 layout;
} RecordValues;

typedef struct Record
{
	RecordState state; /* with the chosen format and the copy taken into account */
	RecordState found; /* what the record's own two values say */
	int64 margin;	   /* that a script has added to both, or 0 */
	bool is_chosen;

	/* Those of the copy, the schema and the record, each only once. */
	Format formats[3];
	int format_count;

	RecordValues values;
	RecordValues copy;
} Record;

/* The database's format, or NULL. */
static inline const Format *
record_format(const Record *record)
{
	return record->state == RECORD_PRESENT ? &record->formats[0] : NULL;
}

extern Record record_read(void);
extern Record record_recall(void);
extern bool record_with_lock(const Record *seen, bool wait, LockedWork work, void *argument);
extern int record_encode(const Record *old, const Format *format, StateValue *values);
extern void record_write(const Record *old, const Format *format);
extern void record_forget(bool with_copy);

#endif
