/*-------------------------------------------------------------------------
 * wait.c
 *	  Wait for the wall clock to reach a tick, or say why a call gives up.
 *
 * A short wait goes unnoticed.  A long one would stall every INSERT with no
 * explanation, so it is refused before it starts.  Time spent is measured on
 * the monotonic clock, so a wall clock that stands still cannot hold a call.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "portability/instr_time.h"
#include "storage/latch.h"
#include "storage/pmsignal.h"
#include "storage/spin.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "generator/clock.h"
#include "generator/wait.h"

/* A sleep overshoots by up to this much, so the end of a wait is spun. */
#define SPIN_US 150

/* Look at the clock this often, in case it has been corrected. */
#define LONGEST_SLEEP_MS 50

/* An obstacle against a fresh reading of the clock. */
typedef struct Delay
{
	TimestampTz now;
	int64 needed_us;   /* not positive if the way is clear */
	bool clock_behind; /* as opposed to a tick that is full */
} Delay;

/*
 * The caller read the clock before it looked at the generator, and may have
 * been descheduled in between.  Only a later reading shows a real obstacle.
 */
static Delay
measure_delay(const Obstacle *obstacle)
{
	const Format *format = obstacle->format;
	Delay delay = {.now = GetCurrentTimestamp()};
	TimestampTz reach = obstacle->is_floor ? delay.now : clock_with_drift(delay.now);
	TimestampTz start = format_tick_start(format, obstacle->slot.tick);

	if (obstacle->slot.tick > format->last_tick)
		clock_refuse_tick(format, delay.now, obstacle->slot.tick);

	if (start > reach)
		delay.needed_us = (int64) Min((uint64) start - (uint64) reach, (uint64) PG_INT64_MAX);
	delay.clock_behind = obstacle->is_floor ||
						 slot_previous_tick(&obstacle->slot) > format_tick_at(format, reach);
	return delay;
}

static void
refuse_wait(const Obstacle *obstacle, const Delay *delay)
{
	const Format *format = obstacle->format;
	long long needed_ms = (delay->needed_us - 1) / USECS_PER_MSEC + 1;

	if (obstacle->generator != NULL)
		generator_count(obstacle->generator, COUNT_REFUSALS);

	if (!delay->clock_behind)
		ereport(ERROR,
				(errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				 errmsg("could not generate ID because the current tick is full"),
				 errdetail("All %lld IDs of the tick are used, and the next tick, %lld ms away, did not come within \"snowflake.max_wait\" of %d ms.",
						   (long long) bits_max(format->layout.sequence_bits) + 1,
						   needed_ms, settings_max_wait),
				 errhint("Try again, or increase \"snowflake.max_wait\" or \"snowflake.max_drift\". Check that the system clock is running.")));

	ereport(ERROR,
			(errcode(ERRCODE_LOCK_NOT_AVAILABLE),
			 errmsg("could not generate ID because the system clock is behind"),
			 errdetail("The clock reads %s, but %s reach to %s. The wait would be %lld ms, and \"snowflake.max_wait\" is %d ms.",
					   utc_text(delay->now),
					   obstacle->is_floor ? "this database's IDs may" : "this server's IDs",
					   utc_text(format_tick_start(format, obstacle->slot.tick)),
					   needed_ms, settings_max_wait),
			 errhint("Correct the system clock, try again later, or increase \"snowflake.max_wait\". If the clock is right now and was wrongly ahead, a superuser can call snowflake_reset() in each database that issued IDs then.")));
}

static int64
allowance_us(const Obstacle *obstacle)
{
	return settings_max_wait * USECS_PER_MSEC + obstacle->grace_us;
}

/* Throw what a call would that met this obstacle now, but do not wait. */
void
wait_check(const Obstacle *obstacle)
{
	Delay delay = measure_delay(obstacle);

	if (delay.needed_us > allowance_us(obstacle))
		refuse_wait(obstacle, &delay);
}

/* Pause for at most this long.  A latch counts in milliseconds only. */
static void
pause_within(int64 us)
{
	if (us >= 2 * USECS_PER_MSEC || !PostmasterIsAlive())
	{
		long ms = Min(Max(us / USECS_PER_MSEC - 1, 1), LONGEST_SLEEP_MS);

		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 ms, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
	}
	else if (us > SPIN_US)
		pg_usleep(us - SPIN_US);
	else
		SPIN_DELAY();

	CHECK_FOR_INTERRUPTS();
}

static int64
monotonic_us(void)
{
	instr_time now;

	INSTR_TIME_SET_CURRENT(now);
	return (int64) INSTR_TIME_GET_MICROSEC(now);
}

/*
 * Return when the obstacle is passed, or after a while in any case: a reset
 * may have removed it.  The caller holds no lock, and tries again.
 */
void
wait_for(Waiter *waiter, const Obstacle *obstacle)
{
	int64 start = monotonic_us();
	int64 last = start;

	while (last - start < LONGEST_SLEEP_MS * USECS_PER_MSEC)
	{
		Delay delay = measure_delay(obstacle);
		Counter counter = delay.clock_behind ? COUNT_CLOCK_WAITS : COUNT_SEQUENCE_WAITS;
		int64 free_left = Max(obstacle->grace_us - waiter->free_us, 0);
		int64 left = Max(settings_max_wait * USECS_PER_MSEC - waiter->charged_us, 0) + free_left;
		int64 spent;

		if (delay.needed_us <= 0)
			return;
		if (delay.needed_us > allowance_us(obstacle) || left == 0)
			refuse_wait(obstacle, &delay);

		if (!waiter->counted[counter])
			generator_count(obstacle->generator, counter);
		waiter->counted[counter] = true;

		if (!delay.clock_behind && waiter->promised_tick != obstacle->slot.tick)
		{
			generator_promise(obstacle->generator, obstacle->slot.tick);
			waiter->promised_tick = obstacle->slot.tick;
		}

		pause_within(Min(delay.needed_us, left));

		spent = monotonic_us() - last;
		last += spent;

		/* Beyond the longest sleep, the process was held up and not waiting. */
		spent = Min(spent, LONGEST_SLEEP_MS * USECS_PER_MSEC);
		waiter->free_us += Min(spent, free_left);
		waiter->charged_us += Max(spent - free_left, 0);
	}
}
