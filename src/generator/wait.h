/*-------------------------------------------------------------------------
 * wait.h
 *	  The wall clock as a generator sees it, and waiting for it.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_WAIT_H
#define SNOWFLAKE_WAIT_H

#include "generator/generator.h"
#include "settings/settings.h"

#pragma GCC visibility push(hidden)

/* How far a mark reaches past the tick of the ID that renewed it. */
#define LEASE_MS 1000

/* What a call has to wait for. */
typedef struct Obstacle
{
	const Format *format;
	Generator *generator; /* counts the wait; NULL to count nothing */
	Slot slot;			  /* the first that the call could take */
	bool is_floor;		  /* set by a mark, not by the generator */
} Obstacle;

/* One call's waiting so far, on the monotonic clock.  Starts as zeros. */
typedef struct Waiter
{
	int64 charged_us;
	int64 free_us; /* spent on a floor, and not charged to max_wait */
	bool counted[COUNTER_COUNT];
} Waiter;

extern __attribute__((noreturn)) void clock_refuse_tick(const Format *format, TimestampTz now, int64 tick);
extern void clock_wait(Waiter *waiter, const Obstacle *obstacle);
extern void clock_check_wait(const Obstacle *obstacle);

/* The tick that the clock shows, or an error if the format has none for it. */
static inline int64
clock_tick(const Format *format, TimestampTz now)
{
	int64 tick = format_tick_at(format, now);

	if (unlikely(tick < 0 || tick > format->last_tick))
		clock_refuse_tick(format, now, tick);
	return tick;
}

/* The latest time that an ID may carry now. */
static inline TimestampTz
clock_with_drift(TimestampTz now)
{
	if (settings_max_drift == DRIFT_UNLIMITED)
		return DT_NOEND;
	return now + settings_max_drift * USECS_PER_MSEC;
}

#pragma GCC visibility pop

#endif
