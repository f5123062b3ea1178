/*-------------------------------------------------------------------------
 * calendar_bounds.c
 *	  The functions that carry a bound on a date or an age back to one on a time.
 *
 * Each undoes one step, such as a change of time zone.  It takes a lower or an
 * upper bound on the step's result, and returns one that surely holds for its
 * input.  That may be wider than need be, and in doubt it is infinite.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/int.h"
#include "catalog/pg_type.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "compat.h"
#include "exports.h"

PG_FUNCTION_INFO_V1(snowflake_internal_midnight);
PG_FUNCTION_INFO_V1(snowflake_internal_instant);
PG_FUNCTION_INFO_V1(snowflake_internal_local);
PG_FUNCTION_INFO_V1(snowflake_internal_untruncate);
PG_FUNCTION_INFO_V1(snowflake_internal_shift);

/* No ID is older, and there is room to round a later time up to a millennium. */
#define EARLIEST (-100000 * USECS_PER_DAY)
#define LATEST (END_TIMESTAMP - 1000000 * USECS_PER_DAY)

/*
 * While a zone stays within a day of UTC, only the offsets this near to a bound
 * can bear on it.  A POSIX zone may be a week from UTC, hence the far look.
 */
#define NEAR_SECONDS ((pg_time_t) 4 * SECS_PER_DAY)
#define FAR_SECONDS ((pg_time_t) 32 * SECS_PER_DAY)

/* In seconds east of UTC. */
typedef struct Offsets
{
	int64 least;
	int64 most;
} Offsets;

typedef struct Memo
{
	Timestamp bound;
	Timestamp result;
} Memo;

typedef Timestamp (*Undo)(FunctionCallInfo fcinfo, Timestamp bound, bool upper);

static Timestamp
no_bound(bool upper)
{
	return upper ? DT_NOEND : DT_NOBEGIN;
}

static bool
zone_offsets(const pg_tz *zone, Timestamp bound, Offsets *offsets)
{
	pg_time_t middle = timestamptz_to_time_t(bound);
	pg_time_t from = middle - FAR_SECONDS;

	*offsets = (Offsets){.least = SECS_PER_DAY, .most = -SECS_PER_DAY};
	while (from <= middle + FAR_SECONDS)
	{
		pg_time_t until;
		long offset;
		long next_offset;
		int is_summer;
		int found = pg_next_dst_boundary(&from, &offset, &is_summer, &until, &next_offset, &is_summer, zone);

		if (found < 0 || labs(offset) >= SECS_PER_DAY)
			return false;
		if (found == 0)
			until = PG_INT64_MAX;
		if (from <= middle + NEAR_SECONDS && until >= middle - NEAR_SECONDS)
		{
			offsets->least = Min(offsets->least, offset);
			offsets->most = Max(offsets->most, offset);
		}
		from = until;
	}
	return true;
}

static bool
fixed_offset(int64 seconds, Offsets *offsets)
{
	*offsets = (Offsets){.least = seconds, .most = seconds};
	return seconds > -SECS_PER_DAY && seconds < SECS_PER_DAY;
}

/* The offsets of the call's zone, or else the connection's.  False if they may be anything. */
static bool
call_offsets(FunctionCallInfo fcinfo, Timestamp bound, Offsets *offsets)
{
	char name[TZ_STRLEN_MAX + 1];
	pg_tz *zone;
	int seconds;

	if (PG_NARGS() == 2)
		return zone_offsets(session_timezone, bound, offsets);
	if (get_fn_expr_argtype(fcinfo->flinfo, 2) == INTERVALOID)
		return fixed_offset(PG_GETARG_INTERVAL_P(2)->time / USECS_PER_SEC, offsets);

	text_to_cstring_buffer(PG_GETARG_TEXT_PP(2), name, sizeof(name));
	switch (abbreviation_kind(downcase_truncate_identifier(name, (int) strlen(name), false), &seconds, &zone))
	{
		case TZ:
		case DTZ:
			return fixed_offset(seconds, offsets);
		case DYNTZ:
			/* An abbreviation such as MSK can stand for an offset of long ago. */
			*offsets = (Offsets){.least = -SECS_PER_DAY, .most = SECS_PER_DAY};
			return true;
		default:
			/* An unknown zone is left to the original condition, which no row may reach. */
			zone = pg_tzset(name);
			return zone != NULL && zone_offsets(zone, bound, offsets);
	}
}

static Timestamp
undo_to_local(FunctionCallInfo fcinfo, Timestamp bound, bool upper)
{
	Offsets offsets;

	if (!call_offsets(fcinfo, bound, &offsets))
		return no_bound(upper);
	return bound - (upper ? offsets.least : offsets.most) * USECS_PER_SEC;
}

static Timestamp
undo_to_instant(FunctionCallInfo fcinfo, Timestamp bound, bool upper)
{
	Offsets offsets;

	if (!call_offsets(fcinfo, bound, &offsets))
		return no_bound(upper);
	return bound + (upper ? offsets.most : offsets.least) * USECS_PER_SEC;
}

/* Zero for a unit that is not known here. */
static Interval
unit_length(const text *unit)
{
	static const struct
	{
		int unit;
		Interval length;
	} lengths[] = {
		{DTK_MICROSEC, {.time = 1}},
		{DTK_MILLISEC, {.time = 1000}},
		{DTK_SECOND, {.time = USECS_PER_SEC}},
		{DTK_MINUTE, {.time = USECS_PER_MINUTE}},
		{DTK_HOUR, {.time = USECS_PER_HOUR}},
		{DTK_DAY, {.day = 1}},
		{DTK_WEEK, {.day = 7}},
		{DTK_MONTH, {.month = 1}},
		{DTK_QUARTER, {.month = 3}},
		{DTK_YEAR, {.month = 12}},
		{DTK_DECADE, {.month = 120}},
		{DTK_CENTURY, {.month = 1200}},
		{DTK_MILLENNIUM, {.month = 12000}},
	};
	char *name = downcase_truncate_identifier(VARDATA_ANY(unit), (int) VARSIZE_ANY_EXHDR(unit), false);
	int found;

	if (DecodeUnits(0, name, &found) == UNITS)
		for (size_t i = 0; i < lengthof(lengths); i++)
			if (lengths[i].unit == found)
				return lengths[i].length;
	return (Interval){0};
}

/* The result is where a unit starts: inclusive as a lower bound, and exclusive as an upper one. */
static Timestamp
undo_truncation(FunctionCallInfo fcinfo, Timestamp bound, bool upper)
{
	bool inclusive = PG_GETARG_BOOL(2);
	text *unit = PG_GETARG_TEXT_PP(3);
	Interval length = unit_length(unit);
	Datum start;

	if (length.month == 0 && length.day == 0 && length.time == 0)
		return no_bound(upper);
	start = DirectFunctionCall2(timestamp_trunc, PointerGetDatum(unit),
								TimestampGetDatum(inclusive == upper ? bound : bound - 1));
	return DatumGetTimestamp(DirectFunctionCall2(timestamp_pl_interval, start, IntervalPGetDatum(&length)));
}

/* In a filter, these are called for each row, nearly always with the same arguments. */
static Datum
undo_step(FunctionCallInfo fcinfo, Undo undo)
{
	FmgrInfo *flinfo = fcinfo->flinfo;
	Timestamp bound = PG_GETARG_TIMESTAMP(0);
	bool upper = PG_GETARG_BOOL(1);
	Memo *memo = flinfo->fn_extra;
	Timestamp result;

	if (memo != NULL && memo->bound == bound)
		PG_RETURN_TIMESTAMP(memo->result);
	if (upper ? bound > LATEST : bound < EARLIEST)
		PG_RETURN_TIMESTAMP(no_bound(upper));
	result = undo(fcinfo, Max(EARLIEST, Min(bound, LATEST)), upper);

	for (int i = 1; i < PG_NARGS(); i++)
		if (!get_fn_expr_arg_stable(flinfo, i))
			PG_RETURN_TIMESTAMP(result);
	if (memo == NULL)
		memo = flinfo->fn_extra = MemoryContextAlloc(flinfo->fn_mcxt, sizeof(Memo));
	*memo = (Memo){.bound = bound, .result = result};
	PG_RETURN_TIMESTAMP(result);
}

Datum
snowflake_internal_instant(PG_FUNCTION_ARGS)
{
	return undo_step(fcinfo, undo_to_local);
}

Datum
snowflake_internal_local(PG_FUNCTION_ARGS)
{
	return undo_step(fcinfo, undo_to_instant);
}

Datum
snowflake_internal_untruncate(PG_FUNCTION_ARGS)
{
	return undo_step(fcinfo, undo_truncation);
}

/* A cast would fail for a date beyond timestamp, where a comparison does not. */
Datum
snowflake_internal_midnight(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMP(saturating(date2timestamp, PG_GETARG_DATEADT(0)));
}

/* A time moved by an interval as intervals compare: with months of 30 days, and days of 24 hours. */
Datum
snowflake_internal_shift(PG_FUNCTION_ARGS)
{
	TimestampTz time = PG_GETARG_TIMESTAMPTZ(0);
	bool upper = PG_GETARG_BOOL(1);
	const Interval *span = PG_GETARG_INTERVAL_P(2);
	bool backwards = PG_GETARG_BOOL(3);
	int64 distance;

	if (TIMESTAMP_NOT_FINITE(time) ||
		pg_mul_s64_overflow((int64) span->month * DAYS_PER_MONTH + span->day, USECS_PER_DAY, &distance) ||
		pg_add_s64_overflow(distance, span->time, &distance) ||
		(backwards ? pg_sub_s64_overflow(time, distance, &time) : pg_add_s64_overflow(time, distance, &time)) ||
		!IS_VALID_TIMESTAMP(time))
		PG_RETURN_TIMESTAMPTZ(no_bound(upper));
	PG_RETURN_TIMESTAMPTZ(time);
}
