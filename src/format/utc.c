/*-------------------------------------------------------------------------
 * utc.c
 *	  Times as text for messages.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "format/utc.h"

/* A time in UTC, whatever TimeZone and DateStyle say. */
char *
utc_text(TimestampTz time)
{
	struct pg_tm tm;
	fsec_t usec;

	if (TIMESTAMP_NOT_FINITE(time) || timestamp2tm(time, NULL, &tm, &usec, NULL, NULL) != 0)
		return pstrdup(time < 0 ? "-infinity" : "infinity");

	return psprintf("%04d-%02d-%02d %02d:%02d:%02d.%03d UTC%s",
					tm.tm_year > 0 ? tm.tm_year : 1 - tm.tm_year,
					tm.tm_mon, tm.tm_mday, tm.tm_hour, tm.tm_min, tm.tm_sec,
					(int) (usec / USECS_PER_MSEC), tm.tm_year > 0 ? "" : " BC");
}
