/*-------------------------------------------------------------------------
 * record.c
 *	  What a database remembers: its format (the record) and its mark.
 *
 * The values travel in dumps, so their encoding can never change:
 *
 * epoch   Unix milliseconds
 * layout  NO_RECORD, or 31 bits of CRC-32C above layout_to_bits()
 * mark    a timestamptz, as microseconds since 2000
 * token   a generator's random token, or NO_TOKEN
 *
 * The layout is written last and vouches for the epoch, so a crash or a reader
 * without the lock sees a whole record or none.  The checksum catches scripts
 * that reset every sequence.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "port/pg_bswap.h"
#include "port/pg_crc32c.h"

#include "format/format_text.h"
#include "storage/record.h"
#include "settings/settings.h"
#include "storage/sequences.h"

/* Not 0, 1 or a limit of the sequence, which such a script would choose. */
#define NO_RECORD (INT64CONST(1) << 32)

static int64
seal_layout(int64 epoch_ms, uint32 layout_bits)
{
	uint64 words[] = {pg_hton64((uint64) epoch_ms), pg_hton64((uint64) layout_bits)};
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, words, sizeof(words));
	FIN_CRC32C(crc);
	return (int64) (crc >> 1) << 32 | layout_bits;
}

/* Needs no lock, and works on a standby and in a parallel worker. */
RecordState
record_read(Format *format)
{
	int64 sealed = state_get(STATE_LAYOUT, NULL);

	while (sealed != NO_RECORD)
	{
		int64 epoch_ms = state_get(STATE_EPOCH, NULL);
		int64 before = sealed;
		Layout layout;

		if (sealed == seal_layout(epoch_ms, (uint32) sealed) &&
			layout_from_bits((uint32) sealed, &layout))
		{
			*format = format_make(time_from_unix_ms(epoch_ms), &layout);
			return RECORD_PRESENT;
		}

		/* Or was it forgotten and written anew between our two reads? */
		sealed = state_get(STATE_LAYOUT, NULL);
		if (sealed == before)
			return RECORD_DAMAGED;
	}
	return RECORD_NONE;
}

/* The record's format, or else the settings'; an error if they conflict. */
Format
record_format_in_force(bool *recorded)
{
	Format format;
	RecordState state = record_read(&format);

	if (state == RECORD_DAMAGED)
		ereport(ERROR,
				(errcode(ERRCODE_DATA_CORRUPTED),
				 errmsg("the record of this database's ID format is damaged"),
				 errdetail("The values %lld and %lld of \"snowflake_state_epoch\" and \"snowflake_state_layout\" fail their checksum, as after a script that resets every sequence.",
						   (long long) state_get(STATE_EPOCH, NULL),
						   (long long) state_get(STATE_LAYOUT, NULL)),
				 errhint("As a superuser, set \"snowflake.epoch\" and \"snowflake.layout\" to the format of the stored IDs, call snowflake_reset(forget_format => true), and then call snowflake_advance() with the highest stored ID.")));

	*recorded = state == RECORD_PRESENT;
	return settings_format(*recorded ? &format : NULL);
}

Mark
record_read_mark(void)
{
	Mark mark;

	mark.time = state_get(STATE_MARK, &mark.lsn);
	mark.token = state_get(STATE_TOKEN, NULL);
	return mark;
}

/*
 * Write what differs from the old mark, and first_format unless it is NULL.
 * All of it is durable on return, at the cost of at most one flush.
 */
void
record_save(const Mark *old, TimestampTz time, int64 token, const Format *first_format)
{
	StateValue values[STATE_FIELD_COUNT];
	int count = 0;
	XLogRecPtr lsn;

	if (time != old->time)
		values[count++] = (StateValue){STATE_MARK, time};
	if (token != old->token)
		values[count++] = (StateValue){STATE_TOKEN, token};
	if (first_format != NULL)
	{
		int64 epoch_ms = time_to_unix_ms(first_format->epoch);
		uint32 bits = layout_to_bits(&first_format->layout);

		values[count++] = (StateValue){STATE_EPOCH, epoch_ms};
		values[count++] = (StateValue){STATE_LAYOUT, seal_layout(epoch_ms, bits)};
	}
	lsn = state_set(values, count);

	/* The old mark too: a restore's setval() is visible before it is durable. */
	XLogFlush(Max(lsn, old->lsn));
}

void
record_forget_format(void)
{
	StateValue empty = {STATE_LAYOUT, NO_RECORD};

	XLogFlush(state_set(&empty, 1));

	/* Even within this statement, the settings now decide the format. */
	settings_changes++;
}
