/*-------------------------------------------------------------------------
 * bounds.c
 *	  The functions that the planner puts in place of a condition on time.
 *
 * Bounds are inclusive, since the largest bigint is a valid ID.  Where no ID
 * qualifies the bound is NULL, which matches no row and no partition.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/date.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "exports.h"
#include "functions/call_format.h"

PG_FUNCTION_INFO_V1(snowflake_internal_min_id);
PG_FUNCTION_INFO_V1(snowflake_internal_max_id);
PG_FUNCTION_INFO_V1(snowflake_internal_date_bound);
PG_FUNCTION_INFO_V1(snowflake_internal_timestamp_bound);

/* The lowest ID whose time is after the bound, or with "inclusive" at it. */
Datum
snowflake_internal_min_id(PG_FUNCTION_ARGS)
{
	const Format *format = call_format(fcinfo, 2);
	TimestampTz bound = PG_GETARG_TIMESTAMPTZ(0);
	int64 tick = PG_GETARG_BOOL(1) ? format_tick_from(format, bound) :
									 format_tick_at(format, bound) + 1;

	if (tick > format->last_tick)
		PG_RETURN_NULL();
	PG_RETURN_INT64(format_pack(format, tick, 0, 0));
}

/* The highest ID whose time is before the bound, or with "inclusive" at it. */
Datum
snowflake_internal_max_id(PG_FUNCTION_ARGS)
{
	const Format *format = call_format(fcinfo, 2);
	TimestampTz bound = PG_GETARG_TIMESTAMPTZ(0);
	int64 tick = PG_GETARG_BOOL(1) ? format_tick_at(format, bound) :
									 format_tick_from(format, bound) - 1;

	if (tick < 0)
		PG_RETURN_NULL();
	PG_RETURN_INT64(format_pack(format, Min(tick, format->last_tick), 0, 0) |
					bits_max(format->time_shift));
}

/*
 * A cast fails for a date or timestamp that lies beyond timestamptz, but the
 * comparison that these two stand in for does not.
 */
Datum
snowflake_internal_date_bound(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMPTZ(saturating(date2timestamptz, PG_GETARG_DATEADT(0)));
}

Datum
snowflake_internal_timestamp_bound(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMPTZ(saturating(timestamp2timestamptz, PG_GETARG_TIMESTAMP(0)));
}
