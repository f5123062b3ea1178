/*-------------------------------------------------------------------------
 * generator.c
 *	  Hand out slots from the state that all backends share.
 *
 * A generator is one number, the tick above the sequence, that only grows: so
 * no slot is issued twice, across all connections and databases.  lease.c
 * carries that promise across a crash.  Only generator_pull_back() breaks it,
 * and only for slots that were issued ahead of the clock.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "generator/generator.h"

/* Generators are never freed, so beyond these a database gets only its share. */
#define OPEN_GENERATORS 32
#define GENERATORS_FOR_EACH_DATABASE 2

static int64
draw_token(void)
{
	uint64 bits;

	if (!pg_strong_random(&bits, sizeof(bits)))
		ereport(ERROR,
				(errcode(ERRCODE_INTERNAL_ERROR),
				 errmsg("could not draw a random token for the ID generator")));

	/* Positive, and never NO_TOKEN. */
	return (int64) (bits >> 1 | 1);
}

static Generator *
find_among(int used, const Format *format)
{
	uint32 layout = layout_identity(&format->layout);

	for (int i = 0; i < used; i++)
	{
		Generator *generator = shared_generator(i);

		if (generator->epoch == format->epoch && generator->layout == layout)
			return generator;
	}
	return NULL;
}

static void
check_room(int used)
{
	int added_here = 0;

	if (used >= MAX_GENERATORS)
		ereport(ERROR,
				(errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				 errmsg("cannot generate IDs in another format"),
				 errdetail("This server has used %d formats since it started, which is the limit.",
						   MAX_GENERATORS),
				 errhint("Use one of those formats, or restart the server.")));

	for (int i = 0; i < used; i++)
		added_here += shared_generator(i)->added_by == MyDatabaseId;
	if (used >= OPEN_GENERATORS && added_here >= GENERATORS_FOR_EACH_DATABASE)
		ereport(ERROR,
				(errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				 errmsg("cannot generate IDs in another format"),
				 errdetail("This database has brought %d formats into use since the server started, and the server's last %d are kept for other databases.",
						   added_here, MAX_GENERATORS - OPEN_GENERATORS),
				 errhint("Use one of those formats, or restart the server.")));
}

/* Throw what generator_get() would for a format that has no generator yet. */
void
generator_check_room(void)
{
	check_room(shared_generators_used());
}

/* NULL if the format has not been used since the server started. */
Generator *
generator_find(const Format *format)
{
	return find_among(shared_generators_used(), format);
}

Generator *
generator_get(const Format *format)
{
	Shared *shared = shared_memory();

	for (;;)
	{
		int used = shared_generators_used();
		Generator *generator = find_among(used, format);
		uint32 layout = layout_identity(&format->layout);
		int64 token;

		if (generator != NULL)
			return generator;
		check_room(used);
		token = draw_token();

		/* If another backend has added one meanwhile, it may be this format. */
		SpinLockAcquire(&shared->mutex);
		if (shared->used == used)
		{
			generator = shared_generator(shared->used++);
			generator->epoch = format->epoch;
			generator->layout = layout;
			generator->sequence_bits = format->layout.sequence_bits;
			generator->token = token;
			generator->added_by = MyDatabaseId;
		}
		SpinLockRelease(&shared->mutex);
	}
}

static inline Slot
split_slot(const Generator *generator, uint64 slot)
{
	return (Slot){.tick = (int64) (slot >> generator->sequence_bits),
				  .sequence = (int64) (slot & (uint64) bits_max(generator->sequence_bits))};
}

/*
 * Keep a slot of a coming tick for a caller that will wait for it.  Otherwise
 * the first bulk loader to wake takes them all, tick after tick.  A promise
 * that nobody redeems costs that one slot.  One slot is never promised, so that
 * the next tick is still the one that a newcomer waits for.
 */
void
generator_promise(Generator *generator, int64 tick)
{
	Promise *promise = &generator->promises[tick & 1];

	SpinLockAcquire(&generator->mutex);
	if (promise->tick != tick)
		*promise = (Promise){.tick = tick};
	promise->count = Min(promise->count + 1, bits_max(generator->sequence_bits));
	SpinLockRelease(&generator->mutex);
}

/*
 * Take the lowest free slot from clock_tick on, if it lies within limit_tick
 * and the lease.  Otherwise change nothing.  *slot is that slot either way.
 */
TakeResult
generator_take(Generator *generator, const Lease *lease,
			   int64 clock_tick, int64 limit_tick, int64 promised_tick, Slot *slot)
{
	uint64 next = (uint64) clock_tick << generator->sequence_bits;
	TakeResult result = TAKE_OK;
	Promise *promise;

	SpinLockAcquire(&generator->mutex);
	next = Max(next, generator->next);
	*slot = split_slot(generator, next);

	promise = &generator->promises[slot->tick & 1];
	if (unlikely(promise->tick == slot->tick) && promised_tick != slot->tick &&
		slot->sequence + promise->count > bits_max(generator->sequence_bits))
	{
		*slot = (Slot){.tick = slot->tick + 1};
		next = (uint64) slot->tick << generator->sequence_bits;
	}

	if (unlikely(lease->version != generator->version || slot->tick >= lease->end))
		result = TAKE_NO_LEASE;
	else if (unlikely(slot->tick > limit_tick))
		result = TAKE_TOO_EARLY;
	else
	{
		generator->next = next + 1;
		generator->counts[COUNT_ISSUED]++;
		if (unlikely(promised_tick == slot->tick) && promise->tick == promised_tick && promise->count > 0)
			promise->count--;
	}
	SpinLockRelease(&generator->mutex);
	return result;
}

/* A generator that does not exist yet looks like one that has done nothing. */
GeneratorView
generator_view(Generator *generator)
{
	GeneratorView view = {.token = -1};

	if (generator == NULL)
		return view;

	SpinLockAcquire(&generator->mutex);
	view.next = split_slot(generator, generator->next);
	view.token = generator->token;
	view.version = generator->version;
	memcpy(view.counts, generator->counts, sizeof(view.counts));
	SpinLockRelease(&generator->mutex);
	return view;
}

void
generator_count(Generator *generator, Counter counter)
{
	SpinLockAcquire(&generator->mutex);
	generator->counts[counter]++;
	SpinLockRelease(&generator->mutex);
}

/* End every lease on the generator. */
void
generator_new_version(Generator *generator)
{
	SpinLockAcquire(&generator->mutex);
	generator->version++;
	SpinLockRelease(&generator->mutex);
}

/*
 * If the generator is ahead of the clock, move it back to the next tick.  Its
 * new token turns every database's mark into a floor, so the databases that
 * were not reset still repeat nothing.
 */
void
generator_pull_back(Generator *generator, const Format *format)
{
	int64 token = draw_token();
	bool done = false;

	while (!done)
	{
		/* In this order: a clock read earlier could make it only seem ahead. */
		GeneratorView view = generator_view(generator);
		int64 clock_tick = format_tick_at(format, GetCurrentTimestamp());

		if (slot_previous_tick(&view.next) <= clock_tick)
			return;

		/* A slot taken since then may have been on time, so start again. */
		SpinLockAcquire(&generator->mutex);
		done = generator->counts[COUNT_ISSUED] == view.counts[COUNT_ISSUED];
		if (done)
		{
			generator->next = (uint64) (clock_tick + 1) << generator->sequence_bits;
			generator->token = token;
		}

		/* Also if not done: it gives busy callers pause, and us our turn. */
		generator->version++;
		SpinLockRelease(&generator->mutex);
	}
}
