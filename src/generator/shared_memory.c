/*-------------------------------------------------------------------------
 * shared_memory.c
 *	  Create the shared state, or attach to it.
 *
 * Nothing here needs preloading: the first backend that wants it creates it.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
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
PIN_FIELD(Generator, promises[0].tick, 80);
PIN_FIELD(Generator, promises[0].count, 88);
PIN_FIELD(Generator, promises[1].tick, 96);
PIN_FIELD(Generator, added_by, 112);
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
}

#ifdef HAVE_DSM_REGISTRY
static Shared *
find_or_create(void)
{
	return named_segment(SHARED_NAME, sizeof(Shared), init_shared);
}

void
shared_memory_reserve(void)
{
}
#else
static shmem_startup_hook_type previous_startup_hook = NULL;

static void
hint_at_restart(void *arg)
{
	if (geterrcode() == ERRCODE_OUT_OF_MEMORY)
		errhint("The server's spare shared memory is used up. Restart the server; adding snowflake to \"shared_preload_libraries\" rules this out.");
}

/* A few kB fit the slack that the server adds to its shared memory. */
static Shared *
find_or_create(void)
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

static void
create_at_startup(void)
{
	if (previous_startup_hook != NULL)
		previous_startup_hook();
	find_or_create();
}

/* Any role can use that slack up with locks, so a preloaded library goes first. */
void
shared_memory_reserve(void)
{
	if (!process_shared_preload_libraries_in_progress)
		return;
	previous_startup_hook = shmem_startup_hook;
	shmem_startup_hook = create_at_startup;
}
#endif

static void
attach_shared(void)
{
	TimestampTz now = GetCurrentTimestamp();

	PG_TRY();
	{
		shared = find_or_create();
	}
	PG_CATCH();
	{
		/* Before the error goes to a client that may not be reading. */
		LWLockReleaseAll();
		PG_RE_THROW();
	}
	PG_END_TRY();

	SpinLockAcquire(&shared->mutex);
	if (shared->started_at == 0)
		shared->started_at = now;
	SpinLockRelease(&shared->mutex);
}

Shared *
shared_memory(void)
{
	if (shared == NULL)
		attach_shared();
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
