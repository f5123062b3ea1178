/*-------------------------------------------------------------------------
 * shared_memory.c
 *	  Create the shared state, or attach to it.
 *
 * Nothing here needs preloading: the first backend that wants it creates it.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "generator/shared_memory.h"

#define SHARED_NAME "snowflake generators"

/* As released.  32-bit x86 packs tighter, and follows from the same fields. */
#define PIN(expression, bytes) \
	StaticAssertDecl(ALIGNOF_DOUBLE < 8 || (expression) == (bytes), #expression " must not change")
#define PIN_FIELD(type, field, offset) PIN(offsetof(type, field), offset)

PIN_FIELD(Generator, epoch, 0);
PIN_FIELD(Generator, layout, 8);
PIN_FIELD(Generator, sequence_bits, 12);
PIN_FIELD(Generator, mutex, 16);
PIN_FIELD(Generator, next, 24);
PIN_FIELD(Generator, version, 32);
PIN_FIELD(Generator, counts[COUNT_ISSUED], 40);
PIN_FIELD(Generator, counts[COUNT_SEQUENCE_WAITS], 48);
PIN_FIELD(Generator, counts[COUNT_CLOCK_WAITS], 56);
PIN_FIELD(Generator, counts[COUNT_REFUSALS], 64);
PIN_FIELD(Generator, token, 72);
PIN(sizeof(PaddedGenerator), 128);

PIN_FIELD(Offer, database, 0);
PIN_FIELD(Offer, mark_relid, 4);
PIN_FIELD(Offer, token, 8);
PIN_FIELD(Offer, lease.version, 16);
PIN_FIELD(Offer, lease.end, 24);
PIN(sizeof(Offer), 32);

PIN_FIELD(Shared, generators, 0);
PIN_FIELD(Shared, mutex, 8192);
PIN_FIELD(Shared, used, 8196);
PIN_FIELD(Shared, offers, 8200);
PIN_FIELD(Shared, started_at, 10152);
PIN(sizeof(Shared), 10160);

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

#ifdef HAVE_DSM_REGISTRY
static Shared *
attach_shared(void)
{
	bool found;

	return GetNamedDSMSegment(SHARED_NAME, sizeof(Shared), init_shared, &found);
}
#else
static void
hint_at_restart(void *arg)
{
	if (geterrcode() == ERRCODE_OUT_OF_MEMORY)
		errhint("The server's spare shared memory is used up. Restart the server.");
}

/* A few kB fit the slack that the server adds to its shared memory. */
static Shared *
attach_shared(void)
{
	ErrorContextCallback context = {.previous = error_context_stack, .callback = hint_at_restart};
	Shared *state;
	bool found;

	error_context_stack = &context;
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	state = ShmemInitStruct(SHARED_NAME, sizeof(Shared), &found);
	if (!found)
		init_shared(state);
	LWLockRelease(AddinShmemInitLock);
	error_context_stack = context.previous;
	return state;
}
#endif

Shared *
shared_memory(void)
{
	if (shared == NULL)
		shared = attach_shared();
	return shared;
}

int
shared_generators_used(void)
{
	Shared *state = shared_memory();
	int used;

	SpinLockAcquire(&state->mutex);
	used = state->used;
	SpinLockRelease(&state->mutex);
	return used;
}
