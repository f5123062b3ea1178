/*-------------------------------------------------------------------------
 * record.c
 *	  The record: the format that a database has stored.
 *
 * The values travel in dumps, so their encoding can never change:
 *
 * epoch   NO_EPOCH, or Unix milliseconds
 * layout  NO_RECORD, or 31 bits of CRC-32C above layout_to_bits()
 *
 * The layout is written last and vouches for the epoch, so a crash or a reader
 * without the lock sees a whole record or none.  The checksum catches scripts
 * that reset every sequence.
 *
 * pg_dump reads the two one after the other, so one that races the first ID can
 * save NO_EPOCH beside a layout.  Its snapshot is older than that ID, so that
 * counts as no record too.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "port/pg_bswap.h"
#include "port/pg_crc32c.h"

#include "storage/record.h"

/* Not 0, 1 or a limit of the sequence, which such a script would choose. */
#define NO_RECORD (INT64CONST(1) << 32)
#define NO_EPOCH (INT64CONST(1) << 48)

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

static bool
decode_record(Record *record)
{
	uint32 bits = (uint32) record->layout_value;
	Layout layout;

	if (record->epoch_value < 0 || record->epoch_value >= YEAR_10000_MS ||
		record->layout_value != seal_layout(record->epoch_value, bits) ||
		!layout_from_bits(bits, &layout))
		return false;
	record->format = format_make(time_from_unix_ms(record->epoch_value), &layout);
	return true;
}

static RecordState
kind_of_fault(const Record *record)
{
	if (record->epoch_value == NO_EPOCH)
		return RECORD_NONE;
	return (uint64) record->epoch_value <= 1 && (uint64) record->layout_value <= 1 ?
			   RECORD_WIPED :
			   RECORD_DAMAGED;
}

/* Needs no lock, and works on a standby and in a parallel worker. */
Record
record_read(void)
{
	for (;;)
	{
		Record record = {.state = RECORD_NONE, .layout_value = state_read(STATE_LAYOUT, NULL)};

		if (record.layout_value == NO_RECORD)
			return record;
		record.epoch_value = state_read(STATE_EPOCH, NULL);
		record.state = decode_record(&record) ? RECORD_PRESENT : kind_of_fault(&record);

		/* Or was it forgotten and written anew between our two reads? */
		if (record.state == RECORD_PRESENT || record.layout_value == state_read(STATE_LAYOUT, NULL))
			return record;
	}
}

/* For decoding, which then reads one page and not two.  The checksum shows that the epoch is still that one. */
Record
record_recall(void)
{
	static Record known = {.state = RECORD_NONE};

	if (known.state != RECORD_PRESENT || known.layout_value != state_read(STATE_LAYOUT, NULL))
		known = record_read();
	return known;
}

typedef struct CheckedWork
{
	const Record *seen;
	LockedWork work;
	void *argument;
	bool done;
} CheckedWork;

static void
work_if_unchanged(void *argument)
{
	CheckedWork *checked = argument;
	Record record = record_read();

	checked->done = record.epoch_value == checked->seen->epoch_value &&
					record.layout_value == checked->seen->layout_value;
	if (checked->done)
		checked->work(checked->argument);
}

/*
 * Like state_with_lock(), but also false if the record is no longer the one
 * that was seen.  Only the lock keeps another backend from recording a format.
 */
bool
record_with_lock(const Record *seen, bool wait, LockedWork work, void *argument)
{
	CheckedWork checked = {.seen = seen, .work = work, .argument = argument};

	return state_with_lock(wait, work_if_unchanged, &checked) && checked.done;
}

/* Fill in the values that record a format, and return their number. */
int
record_encode(const Format *format, StateValue *values)
{
	int64 epoch_ms = time_to_unix_ms(format->epoch);

	/* What a script left there would look damaged beside the new epoch. */
	values[0] = (StateValue){STATE_LAYOUT, NO_RECORD};
	values[1] = (StateValue){STATE_EPOCH, epoch_ms};
	values[2] = (StateValue){STATE_LAYOUT, seal_layout(epoch_ms, layout_to_bits(&format->layout))};
	return 3;
}

/* The caller holds the lock. */
void
record_forget(void)
{
	StateValue empty[] = {{STATE_LAYOUT, NO_RECORD}, {STATE_EPOCH, NO_EPOCH}};

	XLogFlush(state_write(empty, lengthof(empty)));
}
