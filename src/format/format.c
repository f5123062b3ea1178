/*-------------------------------------------------------------------------
 * format.c
 *	  Build formats, describe them, and refuse what does not fit them.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "format/format.h"
#include "format/layout_text.h"

Format
format_make(TimestampTz epoch, const Layout *layout)
{
	Format format = {.epoch = epoch, .layout = *layout};

	format.time_shift = layout->node_bits + layout->sequence_bits;
	format.node_shift = layout->node_last ? 0 : layout->sequence_bits;
	format.sequence_shift = layout->node_last ? layout->node_bits : 0;
	format.tick_us = layout->tick_ms * USECS_PER_MSEC;
	format.last_tick = bits_max(layout->time_bits);
	format.last_dated_tick = format_tick_at(&format, END_TIMESTAMP - 1);
	format.last_id = bits_max(layout->time_bits + format.time_shift);
	return format;
}

/* Equal for two formats exactly when they give the same IDs. */
char *
format_to_text(const Format *format)
{
	Layout unsplit = format->layout;

	unsplit.node_low_bits = 0;
	return psprintf("%s from %s", layout_to_text(&unsplit),
					utc_text(format->epoch));
}

/* A node or sequence that is too wide is refused: masking it would collide. */
void
format_check_part(const char *part, int64 value, int bits, const char *hint)
{
	if (value < 0 || value > bits_max(bits))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("%s %lld is outside the layout's range of 0 to %lld",
						part, (long long) value, (long long) bits_max(bits)),
				 errdetail("The layout has %d bits for it, which hold 0 to %lld.",
						   bits, (long long) bits_max(bits)),
				 errhint("%s", hint)));
}

/* The cold half of format_id_time(). */
void
format_refuse_undated_id(const Format *format, int64 id)
{
	if (id < 0 || id > format->last_id)
		ereport(ERROR,
				(errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				 errmsg("ID %lld is out of range", (long long) id),
				 errdetail("IDs of layout %s lie between 0 and %lld.",
						   layout_to_text(&format->layout), (long long) format->last_id),
				 errhint("Check that the value is a Snowflake ID, and pass the epoch and layout that it was made with.")));

	ereport(ERROR,
			(errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
			 errmsg("time of ID %lld is out of range", (long long) id),
			 errdetail("It lies %lld ticks after the epoch, and timestamps end after %lld ticks.",
					   (long long) (id >> format->time_shift), (long long) format->last_dated_tick),
			 errhint("Pass the epoch and layout that the ID was made with.")));
}
