/*-------------------------------------------------------------------------
 * lease.c
 *	  Issue IDs that a durable mark covers.
 *
 * Shared memory dies in a crash, so no ID leaves here before its database has
 * flushed a mark that lies above it.  The mark is set a second ahead, and each
 * backend remembers it as a lease; the usual call then touches only the clock
 * and the generator.  Shortly before the lease ends, one caller renews it while
 * the others carry on.
 *
 * A mark bears the token of the generator that wrote it.  Any other generator
 * (after a restart, on a promoted standby, after a restore) knows nothing of
 * the IDs below that mark, and treats it as a floor: it issues nothing for that
 * database until the clock gets there.  A crash thus costs a wait of up to one
 * lease, and never a repeat.  The floor is not copied into the generator, so
 * one database cannot hold up another.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "generator/lease.h"
#include "storage/sequences.h"

/* How long before its end a lease is renewed: ample time for a WAL flush. */
#define RENEW_MS 250

/* What this backend knows of its database, while the two counters stand. */
static struct
{
	uint64 settings_changes;
	uint64 state_changes;
	Format format;
	bool recorded;
	int node;
	Generator *generator;
	Lease lease; /* ends where this backend should look at the mark again */
} held;

/* The first tick that the mark allows this generator; 0 if it is its own. */
int64
lease_floor(const Format *format, const Mark *mark, const GeneratorView *view)
{
	return mark->token == view->token ? 0 : format_tick_from(format, mark->time);
}

static inline TakeResult
take_slot(const Lease *lease, TimestampTz now, Slot *slot)
{
	int64 tick = format_tick_at(&held.format, now);
	int64 limit = settings_max_drift == 0 ? tick :
											format_tick_at(&held.format, clock_with_drift(now));

	/* Not yet an error: the format may have been replaced since it was read. */
	if (unlikely(tick < 0 || tick > held.format.last_tick))
		return TAKE_NO_LEASE;
	return generator_take(held.generator, lease, tick, limit, slot);
}

/* Read the record and the settings, and give up the lease. */
static void
refresh_format(void)
{
	uint64 seen_settings = settings_changes;
	uint64 seen_state = state_changes;

	/* Nothing held may be used again if this fails half way. */
	held.state_changes = 0;

	held.format = record_format_in_force(&held.recorded);
	held.node = settings_node(&held.format);

	/* A format that cannot be used now must not take up a generator. */
	clock_tick(&held.format, GetCurrentTimestamp());
	held.generator = generator_get(&held.format);

	held.lease.end = 0;
	held.settings_changes = seen_settings;
	held.state_changes = seen_state;
}

/*
 * Someone else is writing the mark.  Do not queue behind that flush if the
 * lease before it still lasts; look again in the next tick.
 */
static TakeResult
take_during_renewal(Slot *slot)
{
	Lease lease = generator_borrow_lease(held.generator, state_identity());
	TakeResult result = take_slot(&lease, GetCurrentTimestamp(), slot);

	if (result != TAKE_NO_LEASE)
		held.lease = (Lease){.version = lease.version, .end = slot->tick + 1};
	return result;
}

/* Make the mark cover a tick that was just taken, and hold the lease on it. */
static void
cover_tick(int64 tick, const Mark *mark, const GeneratorView *view)
{
	const Format *format = &held.format;
	int64 format_end = format->last_tick + 1;
	int64 margin = Max(RENEW_MS / format->layout.tick_ms, 1);
	bool ours = mark->token == view->token && held.recorded;
	Lease lease = {.version = view->version,
				   .end = Min(format_tick_from(format, mark->time), format_end)};
	TimestampTz time = mark->time;

	if (!ours || tick >= lease.end - margin)
	{
		lease.end = Min(tick + 1 + LEASE_MS / format->layout.tick_ms, format_end);
		time = Max(time, format_tick_start(format, lease.end));
	}
	record_save(mark, time, view->token, held.recorded ? NULL : format);
	generator_offer_lease(view->token, state_identity(), &lease);

	held.recorded = true;
	held.lease = (Lease){.version = lease.version, .end = lease.end - margin};
}

/*
 * The slot is taken first and the mark written after, so that a call which is
 * refused records nothing.  The caller holds state_lock().
 */
static TakeResult
take_under_lock(Obstacle *obstacle)
{
	GeneratorView view = generator_view(held.generator);
	Mark mark = record_read_mark();
	int64 floor = lease_floor(&held.format, &mark, &view);
	Lease whole_format = {.version = view.version, .end = held.format.last_tick + 1};
	TimestampTz now = GetCurrentTimestamp();
	TakeResult result;

	if (clock_tick(&held.format, now) < floor)
	{
		obstacle->slot = (Slot){.tick = floor};
		obstacle->is_floor = true;
		return TAKE_TOO_EARLY;
	}

	result = take_slot(&whole_format, now, &obstacle->slot);
	if (result == TAKE_OK)
		cover_tick(obstacle->slot.tick, &mark, &view);
	else if (obstacle->slot.tick >= whole_format.end) /* no lease can cover it */
		clock_refuse_tick(&held.format, now, obstacle->slot.tick);
	return result;
}

static pg_noinline TakeResult
take_without_lease(Obstacle *obstacle)
{
	Relation lock = state_lock(false);
	TakeResult result;

	if (lock == NULL)
	{
		refresh_format();
		result = take_during_renewal(&obstacle->slot);
		if (result != TAKE_NO_LEASE)
			return result;
		lock = state_lock(true);
	}

	/* Only the lock keeps another backend from recording another format. */
	refresh_format();
	result = take_under_lock(obstacle);
	state_unlock(lock);
	return result;
}

/* Issue an ID, or return false and say what to wait for. */
bool
lease_try_issue(int64 *id, Obstacle *obstacle)
{
	TakeResult result = TAKE_NO_LEASE;

	obstacle->is_floor = false;
	if (likely(held.settings_changes == settings_changes &&
			   held.state_changes == state_changes))
		result = take_slot(&held.lease, GetCurrentTimestamp(), &obstacle->slot);
	while (unlikely(result == TAKE_NO_LEASE))
		result = take_without_lease(obstacle);

	if (unlikely(result != TAKE_OK))
	{
		obstacle->format = &held.format;
		obstacle->generator = held.generator;
		return false;
	}
	*id = format_pack(&held.format, obstacle->slot.tick, held.node, obstacle->slot.sequence);
	return true;
}
