/*-------------------------------------------------------------------------
 * format.h
 *	  Where the bits of an ID go, and what time a tick stands for.
 *
 * A format is an epoch and a layout.  From the top, an ID holds a zero sign
 * bit, the ticks since the epoch, and then the node and the sequence in the
 * layout's order.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_FORMAT_H
#define SNOWFLAKE_FORMAT_H

#include "format/layout.h"
#include "format/utc.h"

typedef struct Format
{
	TimestampTz epoch;
	Layout layout;

	/* Derived by format_make(), to keep the per-row work short. */
	int time_shift;
	int node_shift;
	int sequence_shift;
	int64 tick_us;
	int64 last_tick;
	int64 last_dated_tick; /* the last tick that timestamptz can express */
	int64 last_id;
} Format;

extern Format format_make(TimestampTz epoch, const Layout *layout);
extern char *format_to_text(const Format *format);
extern void format_check_part(const char *part, int64 value, int bits, const char *hint);
extern __attribute__((noreturn)) void format_refuse_undated_id(const Format *format, int64 id);

/* Whether both give the same IDs.  They may still split the node differently. */
static inline bool
format_is_same(const Format *one, const Format *other)
{
	return one->epoch == other->epoch && layout_identity(&one->layout) == layout_identity(&other->layout);
}

/* The tick that holds this time: -1 before the epoch, and maybe past last_tick. */
static inline int64
format_tick_at(const Format *format, TimestampTz time)
{
	if (time < format->epoch)
		return -1;
	if (TIMESTAMP_IS_NOEND(time))
		return PG_INT64_MAX - 1;

	/* Unsigned, since the distance from 1970 can exceed an int64. */
	return (int64) (((uint64) time - (uint64) format->epoch) / (uint64) format->tick_us);
}

/* The first tick that does not start before this time. */
static inline int64
format_tick_from(const Format *format, TimestampTz time)
{
	if (time <= format->epoch)
		return 0;
	return format_tick_at(format, TIMESTAMP_IS_NOEND(time) ? time : time - 1) + 1;
}

/* When a tick starts; infinity if that lies beyond timestamptz. */
static inline TimestampTz
format_tick_start(const Format *format, int64 tick)
{
	if (unlikely(tick > format->last_dated_tick))
		return DT_NOEND;
	return (TimestampTz) ((uint64) format->epoch + (uint64) tick * (uint64) format->tick_us);
}

/* The first moment that the format cannot hold. */
static inline TimestampTz
format_end(const Format *format)
{
	return format_tick_start(format, format->last_tick + 1);
}

/* The caller has checked that each part fits. */
static inline int64
format_pack(const Format *format, int64 tick, int64 node, int64 sequence)
{
	return tick << format->time_shift | node << format->node_shift |
		   sequence << format->sequence_shift;
}

/* The creation time of an ID, or an error if it has none in this format. */
static inline TimestampTz
format_id_time(const Format *format, int64 id)
{
	int64 tick = id >> format->time_shift;

	if (unlikely(id < 0 || id > format->last_id || tick > format->last_dated_tick))
		format_refuse_undated_id(format, id);
	return format_tick_start(format, tick);
}

#endif
