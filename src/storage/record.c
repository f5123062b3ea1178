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
 *
 * Switchover tools add one number, the margin, to every sequence.  Values that
 * exceed those of a format that is known anyway by the same amount are that
 * format: 64 bits agree, so nothing is guessed.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "port/pg_bswap.h"
#include "port/pg_crc32c.h"

#include "format/presets.h"
#include "settings/format_settings.h"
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

static bool
has_margin_over(Record *record, int64 epoch_value, int64 layout_value)
{
	if (record->epoch_value <= epoch_value || record->layout_value <= layout_value ||
		(uint64) record->epoch_value - (uint64) epoch_value != (uint64) (record->layout_value - layout_value))
		return false;
	record->margin = record->layout_value - layout_value;
	return true;
}

static bool
is_moved_format(Record *record, Format format)
{
	int64 epoch_ms = time_to_unix_ms(format.epoch);

	if (!has_margin_over(record, epoch_ms, seal_layout(epoch_ms, layout_to_bits(&format.layout))))
		return false;
	record->format = format;
	return true;
}

static RecordState
interpret(Record *record)
{
	const Preset *preset;

	if (record->layout_value == NO_RECORD)
		return RECORD_NONE;
	if (decode_record(record))
		return RECORD_PRESENT;
	if (record->epoch_value == NO_EPOCH)
		return RECORD_NONE;
	if ((uint64) record->epoch_value <= 1 && (uint64) record->layout_value <= 1)
		return RECORD_WIPED;

	/* Release 1.0 left the epoch at 0 and not yet called, so a script that uses nextval moves it by one less. */
	if (has_margin_over(record, NO_EPOCH, NO_RECORD) || has_margin_over(record, 0, NO_RECORD) ||
		has_margin_over(record, -1, NO_RECORD))
		return RECORD_NONE;
	for (int i = 0; (preset = preset_at(i)) != NULL; i++)
		if (is_moved_format(record, format_make(time_from_unix_ms(preset->epoch_ms), &preset->layout)))
			return RECORD_PRESENT;
	return is_moved_format(record, format_settings_apply(NULL)) ? RECORD_PRESENT : RECORD_DAMAGED;
}

static Record
read_values(void)
{
	Record record = {.layout_value = state_read(STATE_LAYOUT, NULL)};

	if (record.layout_value != NO_RECORD)
		record.epoch_value = state_read(STATE_EPOCH, NULL);
	return record;
}

/* Needs no lock, and works on a standby and in a parallel worker. */
Record
record_read(void)
{
	for (;;)
	{
		Record record = read_values();

		record.state = interpret(&record);
		if (record.state == RECORD_PRESENT || record.layout_value == NO_RECORD)
			return record;

		/* Or did we meet a writer, who changes the layout last? */
		if (record.state == RECORD_DAMAGED)
			state_await_writer();
		if (record.layout_value == state_read(STATE_LAYOUT, NULL))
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
	Record record = read_values();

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

/* Fill in the values that record a format in place of the old ones, and return their number. */
int
record_encode(const Record *old, const Format *format, StateValue *values)
{
	int64 epoch_ms;
	int count = 0;

	if (record_is_whole(old))
		return 0;

	/*
	 * What a script left there would look damaged beside the new epoch.  But a
	 * reader that finds no record in place of a moved one would use the settings.
	 */
	if (old->state == RECORD_PRESENT)
		format = &old->format;
	else
		values[count++] = (StateValue){STATE_LAYOUT, NO_RECORD};
	epoch_ms = time_to_unix_ms(format->epoch);
	values[count++] = (StateValue){STATE_EPOCH, epoch_ms};
	values[count++] = (StateValue){STATE_LAYOUT, seal_layout(epoch_ms, layout_to_bits(&format->layout))};
	return count;
}

/* The caller holds the lock. */
void
record_forget(void)
{
	StateValue empty[] = {{STATE_LAYOUT, NO_RECORD}, {STATE_EPOCH, NO_EPOCH}};

	XLogFlush(state_write(empty, lengthof(empty)));
}
