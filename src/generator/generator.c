/*-------------------------------------------------------------------------
 * generator.c
 *	  Hand out slots from the state that all backends share.
 *
 * A generator is one number, the tick above the sequence, that only grows: so
 * no slot is issued twice, across all connections and databases.  lease.c
 * carries that promise across a crash.  Only generator_pull_back() breaks it,
 * and only for slots that were issued ahead of the clock.
 *
 * Nothing here needs preloading.  The state is created by the first backend
 * that wants it, and a library from a newer package may attach to what an older
 * one created, so its name, size and field order are fixed.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "storage/spin.h"
#include "utils/timestamp.h"
#if PG_VERSION_NUM >= 170000
#include "storage/dsm_registry.h"
#endif

#include "generator/generator.h"
#include "format/format_text.h"

#define SHARED_NAME "snowflake generators"
#define MAX_GENERATORS 64
#define OFFER_SLOTS 61
#define PADDED_SIZE 128

struct Generator
{
	/* Fixed once the generator is counted in Shared.used. */
	TimestampTz epoch;
	uint32 layout;
	int sequence_bits;

	slock_t mutex; /* guards the rest */
	uint64 next;   /* the lowest free slot: tick above sequence */
	uint64 version;
	int64 counts[COUNTER_COUNT];
	int64 token;
};

/* Room for later fields, which also keeps busy generators off one cache line. */
typedef union PaddedGenerator
{
	Generator generator;
	char pad[PADDED_SIZE];
} PaddedGenerator;

StaticAssertDecl(sizeof(PaddedGenerator) == PADDED_SIZE, "the shared state must keep its size");

/* A database's latest durable lease.  Only a cache, so databases may collide. */
typedef struct Offer
{
	Oid database;
	Oid mark_relid;
	int64 token;
	Lease lease;
} Offer;

typedef struct Shared
{
	PaddedGenerator generators[MAX_GENERATORS];
	slock_t mutex; /* guards "used" and "offers" */
	int used;
	Offer offers[OFFER_SLOTS];
	TimestampTz started_at;
} Shared;

static Shared *shared = NULL;

static void
init_shared(void *memory)
{
	Shared *state = memory;

	memset(state, 0, sizeof(Shared));
	SpinLockInit(&state->mutex);
	for (int i = 0; i < MAX_GENERATORS; i++)
		SpinLockInit(&state->generators[i].generator.mutex);
	state->started_at = GetCurrentTimestamp();
}

#if PG_VERSION_NUM < 170000
static void
hint_at_restart(void *arg)
{
	if (geterrcode() == ERRCODE_OUT_OF_MEMORY)
		errhint("The server's spare shared memory is used up. Restart the server.");
}
#endif

static void
attach_shared(void)
{
	bool found;

#if PG_VERSION_NUM >= 170000
	shared = GetNamedDSMSegment(SHARED_NAME, sizeof(Shared), init_shared, &found);
#else
	ErrorContextCallback context = {.previous = error_context_stack, .callback = hint_at_restart};

	/* A few kB fit the slack that the server adds to its shared memory. */
	error_context_stack = &context;
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	shared = ShmemInitStruct(SHARED_NAME, sizeof(Shared), &found);
	if (!found)
		init_shared(shared);
	LWLockRelease(AddinShmemInitLock);
	error_context_stack = context.previous;
#endif
}

static int
generators_used(void)
{
	int used;

	if (shared == NULL)
		attach_shared();
	SpinLockAcquire(&shared->mutex);
	used = shared->used;
	SpinLockRelease(&shared->mutex);
	return used;
}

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
		Generator *generator = &shared->generators[i].generator;

		if (generator->epoch == format->epoch && generator->layout == layout)
			return generator;
	}
	return NULL;
}

static void
check_room(int used)
{
	if (used >= MAX_GENERATORS)
		ereport(ERROR,
				(errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				 errmsg("cannot generate IDs in another format"),
				 errdetail("This server has used %d formats since it started, which is the limit.",
						   MAX_GENERATORS),
				 errhint("Use one of those formats, or restart the server.")));
}

/* Throw what generator_get() would for a format that has no generator yet. */
void
generator_check_room(void)
{
	check_room(generators_used());
}

/* NULL if the format has not been used since the server started. */
Generator *
generator_find(const Format *format)
{
	return find_among(generators_used(), format);
}

Generator *
generator_get(const Format *format)
{
	for (;;)
	{
		int used = generators_used();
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
			generator = &shared->generators[shared->used++].generator;
			generator->epoch = format->epoch;
			generator->layout = layout;
			generator->sequence_bits = format->layout.sequence_bits;
			generator->token = token;
		}
		SpinLockRelease(&shared->mutex);
	}
}

/* When the counters began: the first use after a start or a crash. */
TimestampTz
generator_started_at(void)
{
	if (shared == NULL)
		attach_shared();
	return shared->started_at;
}

static inline Slot
split_slot(const Generator *generator, uint64 slot)
{
	return (Slot){.tick = (int64) (slot >> generator->sequence_bits),
				  .sequence = (int64) (slot & (uint64) bits_max(generator->sequence_bits))};
}

/*
 * Take the lowest free slot from clock_tick on, if it lies within limit_tick
 * and the lease.  Otherwise change nothing.  *slot is that slot either way.
 */
TakeResult
generator_take(Generator *generator, const Lease *lease,
			   int64 clock_tick, int64 limit_tick, Slot *slot)
{
	uint64 next = (uint64) clock_tick << generator->sequence_bits;
	TakeResult result = TAKE_OK;

	SpinLockAcquire(&generator->mutex);
	next = Max(next, generator->next);
	*slot = split_slot(generator, next);
	if (unlikely(lease->version != generator->version || slot->tick >= lease->end))
		result = TAKE_NO_LEASE;
	else if (unlikely(slot->tick > limit_tick))
		result = TAKE_TOO_EARLY;
	else
	{
		generator->next = next + 1;
		generator->counts[COUNT_ISSUED]++;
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

/* Publish a lease from the generator with this token, once it is durable. */
void
generator_offer_lease(int64 token, Oid mark_relid, const Lease *lease)
{
	Offer offer = {MyDatabaseId, mark_relid, token, *lease};

	SpinLockAcquire(&shared->mutex);
	shared->offers[MyDatabaseId % OFFER_SLOTS] = offer;
	SpinLockRelease(&shared->mutex);
}

/* The lease last offered for this database and generator, or an empty one. */
Lease
generator_borrow_lease(Generator *generator, Oid mark_relid)
{
	Offer offer;

	SpinLockAcquire(&shared->mutex);
	offer = shared->offers[MyDatabaseId % OFFER_SLOTS];
	SpinLockRelease(&shared->mutex);

	if (offer.database != MyDatabaseId || offer.mark_relid != mark_relid ||
		offer.token != generator_view(generator).token)
		return (Lease){0};
	return offer.lease;
}

/* Make every backend read its database's record and mark before its next ID. */
void
generator_revoke_leases(void)
{
	int used = generators_used();

	for (int i = 0; i < used; i++)
	{
		Generator *generator = &shared->generators[i].generator;

		SpinLockAcquire(&generator->mutex);
		generator->version++;
		SpinLockRelease(&generator->mutex);
	}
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
			generator->version++;
		}
		SpinLockRelease(&generator->mutex);
		CHECK_FOR_INTERRUPTS();
	}
}
