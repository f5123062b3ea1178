/*-------------------------------------------------------------------------
 * shared_memory.h
 *	  What all backends share: a generator for each format, and recent leases.
 *
 * A library from a newer package may attach to what an older one created, and
 * both may use it at once.  So the size is fixed, no field ever moves, and a new
 * one goes into a generator's spare room, which an older library leaves at zero.
 *
 * Nothing here leans on a processor's memory order.  A field is used under its
 * spinlock, or else is written once, under Shared.mutex, and read only by a
 * backend that has taken that mutex since.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_SHARED_MEMORY_H
#define SNOWFLAKE_SHARED_MEMORY_H

#include "datatype/timestamp.h"
#include "storage/spin.h"

#define MAX_GENERATORS 64
#define OFFER_SLOTS 61
#define PADDED_SIZE 128

typedef enum Counter
{
	COUNT_ISSUED,
	COUNT_SEQUENCE_WAITS,
	COUNT_CLOCK_WAITS,
	COUNT_REFUSALS,
	COUNTER_COUNT
} Counter;

/* Slots of one tick that are kept for callers who are waiting for it. */
typedef struct Promise
{
	int64 tick;
	int64 count;
} Promise;

typedef struct Generator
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
	Promise promises[2]; /* for even and odd ticks */
	Oid added_by;		 /* the database that first used it; fixed too */
} Generator;

/* The spare room also keeps busy generators off one cache line. */
typedef union PaddedGenerator
{
	Generator generator;
	char pad[PADDED_SIZE];
} PaddedGenerator;

/* The right to issue ticks before "end", until the generator's version moves. */
typedef struct Lease
{
	uint64 version;
	int64 end;
} Lease;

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
	TimestampTz started_at; /* the first use after a start or a crash */
} Shared;

extern void shared_memory_reserve(void);
extern Shared *shared_memory(void);
extern int shared_generators_used(void);

static inline Generator *
shared_generator(int index)
{
	return &shared_memory()->generators[index].generator;
}

#endif
