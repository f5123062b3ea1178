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
 *
 * A data-only load replaces the record, and so the format is kept in two more
 * places: in the schema, once a call has chosen it (chosen_format.c), and in a
 * copy of the record that dumps leave out.  Either stands in for a record that
 * is empty or was reset.  If any two name different formats, rows of both may
 * be stored, and the record is contested.  A copy that fails its checksum is
 * passed over, and the next ID writes it again.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "port/pg_bswap.h"
#include "port/pg_crc32c.h"

#include "format/presets.h"
#include "settings/format_settings.h"
#include "storage/chosen_format.h"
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

static RecordValues
encode(const Format *format)
{
	int64 epoch_ms = time_to_unix_ms(format->epoch);

	return (RecordValues){epoch_ms, seal_layout(epoch_ms, layout_to_bits(&format->layout))};
}

static bool
decode(RecordValues values, Format *format)
{
	uint32 bits = (uint32) values.layout;
	Layout layout;

	if (values.epoch < 0 || values.epoch >= YEAR_10000_MS ||
		values.layout != seal_layout(values.epoch, bits) || !layout_from_bits(bits, &layout))
		return false;
	*format = format_make(time_from_unix_ms(values.epoch), &layout);
	return true;
}

static bool
values_are_equal(RecordValues one, RecordValues other)
{
	return one.epoch == other.epoch && one.layout == other.layout;
}

static bool
has_margin_over(Record *record, RecordValues base)
{
	RecordValues values = record->values;

	if (values.epoch <= base.epoch || values.layout <= base.layout ||
		(uint64) values.epoch - (uint64) base.epoch != (uint64) (values.layout - base.layout))
		return false;
	record->margin = values.layout - base.layout;
	return true;
}

static void
add_format(Record *record, const Format *format)
{
	for (int i = 0; i < record->format_count; i++)
		if (format_is_same(&record->formats[i], format))
			return;
	record->formats[record->format_count++] = *format;
}

static bool
is_moved_format(Record *record, Format format)
{
	if (!has_margin_over(record, encode(&format)))
		return false;
	add_format(record, &format);
	return true;
}

/* A script that resets every sequence may have come to only one of the two so far. */
static bool
is_wiped(const Record *record)
{
	RecordValues own = record->format_count > 0 ? encode(&record->formats[0]) : (RecordValues){0};

	return ((uint64) record->values.epoch <= 1 || record->values.epoch == own.epoch) &&
		   ((uint64) record->values.layout <= 1 || record->values.layout == own.layout);
}

/* What the record's values say.  Their format is added to those that are known. */
static RecordState
interpret_values(Record *record)
{
	const Preset *preset;
	Format format;

	if (record->values.layout == NO_RECORD)
		return RECORD_NONE;
	if (decode(record->values, &format))
	{
		add_format(record, &format);
		return RECORD_PRESENT;
	}
	if (record->values.epoch == NO_EPOCH)
		return RECORD_NONE;
	if (is_wiped(record))
		return RECORD_WIPED;

	/* Release 1.0 left the epoch at 0 and not yet called, so a script that uses nextval moves it by one less. */
	if (has_margin_over(record, (RecordValues){NO_EPOCH, NO_RECORD}) ||
		has_margin_over(record, (RecordValues){0, NO_RECORD}) ||
		has_margin_over(record, (RecordValues){-1, NO_RECORD}))
		return RECORD_NONE;
	if (record->format_count > 0 && is_moved_format(record, record->formats[0]))
		return RECORD_PRESENT;
	for (int i = 0; (preset = preset_at(i)) != NULL; i++)
		if (is_moved_format(record, format_make(time_from_unix_ms(preset->epoch_ms), &preset->layout)))
			return RECORD_PRESENT;
	return is_moved_format(record, format_settings_apply(NULL)) ? RECORD_PRESENT : RECORD_DAMAGED;
}

/* Damage is not mended unasked, since it may be the first half of a load. */
static void
interpret(Record *record)
{
	Format format;

	if (decode(record->copy, &format))
		add_format(record, &format);
	record->is_chosen = chosen_format_read(&format);
	if (record->is_chosen)
		add_format(record, &format);
	record->found = interpret_values(record);

	if (record->format_count > 1)
		record->state = RECORD_CONTESTED;
	else if (record->format_count == 0 || record->found == RECORD_DAMAGED)
		record->state = record->found;
	else
		record->state = RECORD_PRESENT;
}

static Record
read_values(void)
{
	Record record = {.values.layout = state_read(STATE_LAYOUT, NULL)};

	record.values.epoch = state_read(STATE_EPOCH, NULL);
	record.copy.layout = state_read(STATE_OWN_LAYOUT, NULL);
	record.copy.epoch = state_read(STATE_OWN_EPOCH, NULL);
	return record;
}

static bool
is_unchanged(const Record *seen)
{
	Record now = read_values();

	return values_are_equal(now.values, seen->values) && values_are_equal(now.copy, seen->copy);
}

/* Needs no lock, and works on a standby and in a parallel worker. */
Record
record_read(void)
{
	for (;;)
	{
		Record record = read_values();

		interpret(&record);
		if (record.state == RECORD_PRESENT || (record.state == RECORD_NONE && record.values.layout == NO_RECORD))
			return record;

		/* Or did we meet a writer? */
		if (record.state == RECORD_DAMAGED || record.state == RECORD_CONTESTED)
			state_await_writer();
		if (is_unchanged(&record))
			return record;
	}
}

/*
 * For decoding, which then reads one page and no catalog.  The checksum shows
 * that the epoch is still that one, and a new chosen format sends an invalidation.
 */
Record
record_recall(void)
{
	static Record known;
	static uint64 known_at = 0;
	uint64 changes = sequences_changes;

	if (known_at == 0 || known.values.layout != state_read(STATE_LAYOUT, NULL) || known_at != sequences_changes)
	{
		known = record_read();
		known_at = known.state == RECORD_PRESENT && (known.found == RECORD_PRESENT || known.is_chosen) ? changes : 0;
	}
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

	checked->done = is_unchanged(checked->seen);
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
	RecordValues new = encode(old->state == RECORD_PRESENT ? record_format(old) : format);
	int count = 0;

	if (!values_are_equal(old->values, new))
	{
		/*
		 * What a script left there would look damaged beside the new epoch.  But a
		 * reader that finds no record in place of a moved one would use the settings.
		 */
		if (old->found != RECORD_PRESENT)
			values[count++] = (StateValue){STATE_LAYOUT, NO_RECORD};
		values[count++] = (StateValue){STATE_EPOCH, new.epoch};
		values[count++] = (StateValue){STATE_LAYOUT, new.layout};
	}
	if (!values_are_equal(old->copy, new))
	{
		values[count++] = (StateValue){STATE_OWN_EPOCH, new.epoch};
		values[count++] = (StateValue){STATE_OWN_LAYOUT, new.layout};
	}
	return count;
}

/* The caller holds the lock. */
void
record_write(const Record *old, const Format *format)
{
	StateValue values[MAX_STATE_VALUES];

	XLogFlush(state_write(values, record_encode(old, format, values)));
}

/* The caller holds the lock. */
void
record_forget(bool with_copy)
{
	StateValue empty[] = {{STATE_OWN_LAYOUT, NO_RECORD}, {STATE_LAYOUT, NO_RECORD}, {STATE_EPOCH, NO_EPOCH}};
	int first = with_copy ? 0 : 1;

	XLogFlush(state_write(&empty[first], (int) lengthof(empty) - first));
}
