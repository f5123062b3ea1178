/*-------------------------------------------------------------------------
 * sequences.h
 *	  The sequences in which a database keeps its state.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_SEQUENCES_H
#define SNOWFLAKE_SEQUENCES_H

#include "catalog/pg_extension.h"
#include "utils/relcache.h"

typedef enum StateField
{
	STATE_EPOCH,
	STATE_LAYOUT,
	STATE_TOKEN,
	STATE_MARK,
	STATE_OWN_EPOCH,
	STATE_OWN_LAYOUT,
	STATE_FIELD_COUNT
} StateField;

/* A catalog from before version 1.3 lacks these, until it is updated. */
#define STATE_IS_OPTIONAL(field) ((field) >= STATE_OWN_EPOCH)

/* Grows when the sequences may have been dropped or replaced; for caches. */
extern uint64 sequences_changes;

extern void sequences_init(void);
extern FormData_pg_extension sequences_extension(void);
extern Oid sequences_find(StateField field);
extern Relation sequences_open(StateField field, Oid relid);
extern bool sequences_user_may_write(void);

#endif
