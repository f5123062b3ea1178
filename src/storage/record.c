/*-------------------------------------------------------------------------
 * record.c
 *	  The record: the format that a database has stored.
 *
 * The values travel in dumps, so their encoding can never change:
 *
 * epoch   Unix milliseconds
 * layout  NO_RECORD, or 31 bits of CRC-32C above layout_to_bits()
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

#include "storage/record.h"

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
	int64 sealed = sequences_read(STATE_LAYOUT, NULL);

	while (sealed != NO_RECORD)
	{
		int64 epoch_ms = sequences_read(STATE_EPOCH, NULL);
		int64 before = sealed;
		Layout layout;

		if (sealed == seal_layout(epoch_ms, (uint32) sealed) &&
			layout_from_bits((uint32) sealed, &layout))
		{
			*format = format_make(time_from_unix_ms(epoch_ms), &layout);
			return RECORD_PRESENT;
		}

		/* Or was it forgotten and written anew between our two reads? */
		sealed = sequences_read(STATE_LAYOUT, NULL);
		if (sealed == before)
			return RECORD_DAMAGED;
	}
	return RECORD_NONE;
}

/* Report what record_read() found to be damaged. */
void
record_refuse_damaged(void)
{
	ereport(ERROR,
			(errcode(ERRCODE_DATA_CORRUPTED),
			 errmsg("the record of this database's ID format is damaged"),
			 errdetail("The values %lld and %lld of \"snowflake_state_epoch\" and \"snowflake_state_layout\" fail their checksum, as after a script that resets every sequence.",
					   (long long) sequences_read(STATE_EPOCH, NULL),
					   (long long) sequences_read(STATE_LAYOUT, NULL)),
			 errhint("As a superuser, set \"snowflake.epoch\" and \"snowflake.layout\" to the format of the stored IDs, call snowflake_reset(forget_format => true), and then call snowflake_advance() with the highest stored ID.")));
}

/* Fill in the values that record a format, and return their number. */
int
record_encode(const Format *format, StateValue *values)
{
	int64 epoch_ms = time_to_unix_ms(format->epoch);

	values[0] = (StateValue){STATE_EPOCH, epoch_ms};
	values[1] = (StateValue){STATE_LAYOUT, seal_layout(epoch_ms, layout_to_bits(&format->layout))};
	return 2;
}

/* The caller holds the sequences' lock. */
void
record_forget(void)
{
	StateValue empty = {STATE_LAYOUT, NO_RECORD};

	XLogFlush(sequences_write(&empty, 1));
}
