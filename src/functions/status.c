/*-------------------------------------------------------------------------
 * status.c
 *	  The row of the view snowflake_status.
 *
 * "problem" comes from running a call's own checks and catching what they
 * throw, so the two cannot disagree.  Nothing is issued, counted or recorded.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/resowner.h"
#include "utils/timestamp.h"

#include "exports.h"
#include "format/layout_text.h"
#include "generator/clock.h"
#include "generator/format_in_force.h"
#include "generator/lease.h"
#include "settings/node.h"
#include "storage/sequence_page.h"

PG_FUNCTION_INFO_V1(snowflake_internal_status);

/* People store SELECT * from the view, so no column is ever added either. */
enum
{
	COLUMN_PROBLEM,
	COLUMN_NODE_ID,
	COLUMN_EPOCH,
	COLUMN_LAYOUT,
	COLUMN_FORMAT,
	COLUMN_FORMAT_RECORDED,
	COLUMN_EXHAUSTED_AT,
	COLUMN_IDS_PER_SECOND,
	COLUMN_CLOCK,
	COLUMN_CLOCK_BEHIND,
	COLUMN_ISSUED,
	COLUMN_SEQUENCE_WAITS,
	COLUMN_CLOCK_WAITS,
	COLUMN_REFUSALS,
	COLUMN_SYSTEM_IDENTIFIER,
	COLUMN_STARTED_AT,
	COLUMN_IN_RECOVERY,
	COLUMN_COUNT
};

/* Filled in for as far as the checks get. */
typedef struct Status
{
	bool has_format;
	bool recorded;
	Format format;
	bool has_generator;
	GeneratorView view;
	Obstacle floor;
	TimestampTz started_at;
} Status;

typedef struct Row
{
	Datum values[COLUMN_COUNT];
	bool nulls[COLUMN_COUNT];
} Row;

typedef void (*Step)(Status *status);

static void
check_primary(Status *status)
{
	if (RecoveryInProgress())
		sequence_check_writable("generate ID");
}

static void
read_format(Status *status)
{
	Record record = record_read();

	/* The record stays in force when the settings fail. */
	status->recorded = record.state == RECORD_PRESENT;
	status->has_format = status->recorded;
	status->format = record.formats[0];

	status->format = format_in_force(&record);
	status->has_format = true;
	format_in_force_check_recordable(&record);
}

static void
read_generator(Status *status)
{
	Generator *generator;
	Mark mark;

	status->started_at = shared_memory()->started_at;
	if (!status->has_format)
		return;

	mark = mark_read();
	generator = generator_find(&status->format);
	status->has_generator = generator != NULL;
	status->view = generator_view(generator);
	status->floor = lease_floor(&status->format, &mark, &status->view);
}

static void
check_call(Status *status)
{
	const Format *format = &status->format;
	Obstacle generator = {.format = format, .slot = status->view.next};

	node_in_force(format);
	clock_tick(format, GetCurrentTimestamp());
	if (!status->has_generator)
		generator_check_room();
	wait_check(&status->floor);
	wait_check(&generator);
}

/* Run one step in a subtransaction, and keep the first error's message. */
static void
try_step(Step step, Status *status, char **problem)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		step(status);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;

	if (error != NULL && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	if (error != NULL && *problem == NULL)
		*problem = error->message;
}

static void
put(Row *row, int column, Datum value)
{
	row->values[column] = value;
	row->nulls[column] = false;
}

static void
put_format(Row *row, const Status *status, TimestampTz now)
{
	const Format *format = &status->format;
	int64 per_tick = bits_max(format->layout.sequence_bits) + 1;
	int64 reached = Max(slot_previous_tick(&status->view.next), status->floor.slot.tick);
	Interval *behind = palloc0(sizeof(Interval));

	if (reached > format_tick_at(format, now) && reached > 0)
		behind->time = Min(format_tick_start(format, reached), END_TIMESTAMP - 1) - now;

	put(row, COLUMN_EPOCH, TimestampTzGetDatum(format->epoch));
	put(row, COLUMN_LAYOUT, CStringGetTextDatum(layout_to_text(&format->layout)));
	put(row, COLUMN_FORMAT, CStringGetTextDatum(format_to_text(format)));
	put(row, COLUMN_EXHAUSTED_AT, TimestampTzGetDatum(format_end(format)));
	put(row, COLUMN_IDS_PER_SECOND, Int64GetDatum(per_tick * 1000 / format->layout.tick_ms));
	put(row, COLUMN_CLOCK_BEHIND, IntervalPGetDatum(behind));
	put(row, COLUMN_ISSUED, Int64GetDatum(status->view.counts[COUNT_ISSUED]));
	put(row, COLUMN_SEQUENCE_WAITS, Int64GetDatum(status->view.counts[COUNT_SEQUENCE_WAITS]));
	put(row, COLUMN_CLOCK_WAITS, Int64GetDatum(status->view.counts[COUNT_CLOCK_WAITS]));
	put(row, COLUMN_REFUSALS, Int64GetDatum(status->view.counts[COUNT_REFUSALS]));
}

Datum
snowflake_internal_status(PG_FUNCTION_ARGS)
{
	Status status = {.started_at = DT_NOBEGIN};
	char *problem = NULL;
	TupleDesc descriptor;
	HeapTuple tuple;
	Row row = {0};
	TimestampTz now;
	int node;

	if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE ||
		descriptor->natts != COLUMN_COUNT)
		elog(ERROR, "the SQL declaration of the status function does not match the library");

	try_step(check_primary, &status, &problem);
	try_step(read_format, &status, &problem);
	try_step(read_generator, &status, &problem);
	if (problem == NULL && status.has_format)
		try_step(check_call, &status, &problem);

	now = GetCurrentTimestamp();
	node = node_or_unset(status.has_format ? &status.format : NULL);

	memset(row.nulls, true, sizeof(row.nulls));
	if (problem != NULL)
		put(&row, COLUMN_PROBLEM, CStringGetTextDatum(problem));
	if (node != NODE_UNSET)
		put(&row, COLUMN_NODE_ID, Int32GetDatum(node));
	if (status.has_format)
		put_format(&row, &status, now);
	if (!TIMESTAMP_IS_NOBEGIN(status.started_at))
		put(&row, COLUMN_STARTED_AT, TimestampTzGetDatum(status.started_at));
	put(&row, COLUMN_FORMAT_RECORDED, BoolGetDatum(status.recorded));
	put(&row, COLUMN_CLOCK, TimestampTzGetDatum(now));
	put(&row, COLUMN_SYSTEM_IDENTIFIER, Int64GetDatum((int64) GetSystemIdentifier()));
	put(&row, COLUMN_IN_RECOVERY, BoolGetDatum(RecoveryInProgress()));

	tuple = heap_form_tuple(BlessTupleDesc(descriptor), row.values, row.nulls);
	PG_RETURN_DATUM(HeapTupleGetDatum(tuple));
}
