/*-------------------------------------------------------------------------
 * id_at.c
 *	  snowflake_id_at(): an ID of this node for a time in the past.
 *
 * A call takes the next ID in the upper half of its tick, where live IDs seldom
 * reach, above those that the table has and those that the transaction was
 * given.  If none is left, it spills into the next tick.
 *
 * A tick is used only once the clock has left it and a live ID has been issued
 * after it.  The generator never goes back behind that ID, whatever the clock
 * does, so it cannot issue the result later.
 *
 * src/sql/common/id_at.sql checks the caller, and has transactions take turns.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "exports.h"
#include "functions/call_format.h"
#include "generator/lease.h"

#define NO_ID (-1)

PG_FUNCTION_INFO_V1(snowflake_id_at);

/* A query for a table's highest key between two IDs. */
typedef struct Probe
{
	Oid table; /* invalid until it has been checked, and the transaction has its turn */
	Oid role;  /* for which it was checked */
	char *query;
	SPIPlanPtr plan;
} Probe;

/* How far the calls for a tick have got, which may be into a later one. */
typedef struct Reach
{
	int64 tick;
	int64 id;
} Reach;

/* What this transaction's calls have done. */
static struct
{
	List *probes;
	Format format;
	HTAB *reaches; /* NULL before the first call */
	Reach latest;  /* every tick from its own to its ID's is used */
	int64 live_id; /* the last one issued for these calls */
	MemoryContextCallback at_end;
} calls;

static void
end_transaction(void *unused)
{
	ListCell *cell;

	foreach(cell, calls.probes)
		SPI_freeplan(((Probe *) lfirst(cell))->plan);
	calls.probes = NIL;
	calls.reaches = NULL;
}

/* A rollback to a savepoint gives back the locks that were taken after it. */
static void
end_subtransaction(SubXactEvent event, SubTransactionId own, SubTransactionId parent, void *unused)
{
	ListCell *cell;

	if (event != SUBXACT_EVENT_ABORT_SUB)
		return;
	foreach(cell, calls.probes)
		((Probe *) lfirst(cell))->table = InvalidOid;
}

/* This is done again if the format changes, since the IDs so far then mean nothing. */
static void
begin_calls(const Format *format)
{
	HASHCTL options = {.keysize = sizeof(int64), .entrysize = sizeof(Reach), .hcxt = TopTransactionContext};
	HTAB *reaches = hash_create("snowflake_id_at", 64, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	if (calls.at_end.func == NULL)
		RegisterSubXactCallback(end_subtransaction, NULL);
	calls.at_end.func = end_transaction;
	if (calls.reaches == NULL)
		MemoryContextRegisterResetCallback(TopTransactionContext, &calls.at_end);

	calls.format = *format;
	calls.reaches = reaches;
	calls.latest = (Reach){.tick = -1, .id = NO_ID};
	calls.live_id = NO_ID;
}

static Datum
only_value(void)
{
	bool is_null;

	return SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null);
}

static Probe *
probe_for(const char *query)
{
	Oid types[] = {INT8OID, INT8OID};
	MemoryContext context;
	SPIPlanPtr plan;
	ListCell *cell;
	Probe *probe;

	foreach(cell, calls.probes)
	{
		probe = lfirst(cell);
		if (strcmp(probe->query, query) == 0)
			return probe;
	}

	plan = SPI_prepare(query, lengthof(types), types);
	SPI_keepplan(plan);
	context = MemoryContextSwitchTo(TopTransactionContext);
	probe = palloc(sizeof(Probe));
	*probe = (Probe){.query = pstrdup(query), .plan = plan};
	calls.probes = lappend(calls.probes, probe);
	MemoryContextSwitchTo(context);
	return probe;
}

/* Any DDL on the table makes its plan invalid, and so has it checked again. */
static SPIPlanPtr
take_table(Oid table, Oid function)
{
	Oid type = REGCLASSOID;
	Datum argument = ObjectIdGetDatum(table);
	ListCell *cell;
	Probe *probe;

	foreach(cell, calls.probes)
	{
		probe = lfirst(cell);
		if (probe->table != table || !OidIsValid(table))
			continue;
		if (probe->role == GetUserId() && SPI_plan_is_valid(probe->plan))
			return probe->plan;
		probe->table = InvalidOid;
	}

	SPI_execute_with_args(psprintf("SELECT %s.snowflake_internal_take_table($1)",
								   quote_identifier(get_namespace_name(get_func_namespace(function)))),
						  1, &type, &argument, NULL, false, 0);
	probe = probe_for(TextDatumGetCString(only_value()));
	probe->table = table;
	probe->role = GetUserId();
	return probe->plan;
}

static int64
highest_stored(SPIPlanPtr plan, int64 lowest, int64 highest)
{
	Datum bounds[] = {Int64GetDatum(lowest), Int64GetDatum(highest)};
	int64 id;

	SPI_execute_plan(plan, bounds, NULL, false, 0);
	id = SPI_processed > 0 ? DatumGetInt64(only_value()) : NO_ID;
	SPI_freetuptable(SPI_tuptable);
	return id;
}

static int64
highest_given(int64 tick)
{
	const Reach *reach = hash_search(calls.reaches, &tick, HASH_FIND, NULL);

	return reach != NULL ? reach->id : NO_ID;
}

static void
remember(int64 tick, int64 id)
{
	((Reach *) hash_search(calls.reaches, &tick, HASH_ENTER, NULL))->id = id;
}

/* Return once both the clock and the generator have left this tick. */
static void
await_end_of(const Format *format, int64 tick)
{
	for (;;)
	{
		int64 left_us = format_tick_start(format, tick + 1) - GetCurrentTimestamp();

		if (left_us <= 0 && calls.live_id >> format->time_shift > tick)
			return;
		pg_usleep(Min(left_us, format->tick_us));
		CHECK_FOR_INTERRUPTS();
		lease_issue(&calls.live_id);
	}
}

static int64
own_id(const Format *format, int64 tick, int64 sequence)
{
	return format_pack(format, tick, calls.live_id >> format->node_shift & bits_max(format->layout.node_bits), sequence);
}

/* The next ID of this tick, or NO_ID if it is full.  In some layouts, other nodes' IDs lie between this node's. */
static int64
next_in_tick(const Format *format, SPIPlanPtr plan, int64 tick, int64 given)
{
	int64 step = INT64CONST(1) << format->sequence_shift;
	int64 half = step << (format->layout.sequence_bits - 1);
	int64 lowest = own_id(format, tick, 0) + half;
	int64 stored = highest_stored(plan, Max(lowest, given), lowest + half - step);
	int64 used = Max(given, stored);
	int64 offset = used < lowest ? 0 : ((used - lowest) / step + 1) * step;

	return offset < half ? lowest + offset : NO_ID;
}

/*
 * The tick after a full one, and after any further ones that the table has
 * filled.  Earlier imports may have left thousands, so the strides grow.
 */
static int64
pass_full_ticks(const Format *format, SPIPlanPtr plan, int64 tick)
{
	int64 live_tick = calls.live_id >> format->time_shift;
	int64 stride = 1;

	while (stride > 0)
	{
		int64 last_id = own_id(format, Min(tick + stride, live_tick), bits_max(format->layout.sequence_bits));

		if (tick + stride < live_tick && highest_stored(plan, last_id, last_id) != NO_ID)
		{
			tick += stride;
			stride *= 2;
		}
		else
			stride /= 2;
	}
	return tick + 1;
}

/* Ticks that earlier calls have found full are passed in one step, so a long spill costs no more than a short one. */
static int64
next_id(const Format *format, SPIPlanPtr plan, int64 asked)
{
	int64 reached = calls.latest.id >> format->time_shift;
	int64 tick = asked;
	int64 id = NO_ID;

	while (id == NO_ID)
	{
		int64 given;

		if (tick >= calls.latest.tick && tick <= reached)
		{
			asked = Min(asked, calls.latest.tick);
			tick = reached;
		}
		given = highest_given(tick);
		if (given >> format->time_shift > tick)
		{
			tick = given >> format->time_shift;
			continue;
		}

		await_end_of(format, tick);
		id = next_in_tick(format, plan, tick, given);
		if (id == NO_ID)
			tick = pass_full_ticks(format, plan, tick);
	}

	remember(asked, id);
	remember(id >> format->time_shift, id);
	calls.latest = (Reach){asked, id};
	return id;
}

Datum
snowflake_id_at(PG_FUNCTION_ARGS)
{
	TimestampTz time = PG_GETARG_TIMESTAMPTZ(1);
	TimestampTz now = GetCurrentTimestamp();
	Format format = *call_format(fcinfo, 2);
	int64 id;

	if (time < format.epoch || time > now)
		ereport(ERROR,
				(errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				 errmsg("time %s is in the future or before the epoch", utc_text(time)),
				 errdetail("The epoch is %s, and the clock reads %s.", utc_text(format.epoch), utc_text(now)),
				 errhint("Pass a time between those two.")));

	if (calls.reaches == NULL || !format_is_same(&calls.format, &format))
		begin_calls(&format);
	SPI_connect();
	id = next_id(&format, take_table(PG_GETARG_OID(0), fcinfo->flinfo->fn_oid), format_tick_at(&format, time));
	SPI_finish();
	PG_RETURN_INT64(id);
}
