/*-------------------------------------------------------------------------
 * clock.c
 *	  Refuse a wall clock that lies outside the format.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "generator/clock.h"

/* The tick lies outside the format. */
void
clock_refuse_tick(const Format *format, TimestampTz now, int64 tick)
{
	if (tick < 0)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("cannot generate ID because the system clock is before the epoch"),
				 errdetail("The clock reads %s, and the epoch is %s.",
						   utc_text(now), utc_text(format->epoch)),
				 errhint("Correct the system clock, or choose an epoch in the past.")));

	ereport(ERROR,
			(errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
			 errmsg("cannot generate ID because the format's time has run out"),
			 errdetail("Format %s lasts until %s, and the clock reads %s.",
					   format_to_text(format), utc_text(format_end(format)),
					   utc_text(now)),
			 errhint("Correct the system clock if it is wrong. Otherwise use a later epoch or more time bits; a database that has recorded this format needs snowflake_reset(forget_format => true) first.")));
}
