/*-------------------------------------------------------------------------
 * admin.c
 *	  Move a database's mark by hand: advance it, or reset it.
 *
 * Both end the leases that the new mark would not cover, while they hold the
 * mark's lock.  From then on no backend of this database gets such an ID.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/timestamp.h"

#include "exports.h"
#include "generator/format_in_force.h"
#include "generator/lease.h"
#include "settings/format_settings.h"
#include "storage/chosen_format.h"
#include "storage/sequence_page.h"

#define PLAUSIBLE_LEAD_US USECS_PER_HOUR

PG_FUNCTION_INFO_V1(snowflake_advance);
PG_FUNCTION_INFO_V1(snowflake_reset);

/* What is worked out before the lock is taken. */
typedef struct Request
{
	Record record;
	Format format;
	int64 tick;			/* to advance past */
	bool forget_format; /* in a reset */
} Request;

static void
check_plausible(const Format *format, int64 id, TimestampTz time)
{
	TimestampTz now = GetCurrentTimestamp();

	if (time > now + PLAUSIBLE_LEAD_US)
		ereport(ERROR,
				(errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				 errmsg("ID %lld is more than an hour ahead of the clock", (long long) id),
				 errdetail("In format %s its time is %s, and the clock reads %s.",
						   format_to_text(format), utc_text(time), utc_text(now)),
				 errhint("Pass snowflake_setup() the format that made the ID. If it has that, pass force => true; no ID is then issued before that time.")));
}

static void
advance_mark(void *argument)
{
	const Request *request = argument;
	const Format *format = &request->format;
	Generator *generator = generator_find(format);
	TimestampTz past_id = format_tick_start(format, request->tick + 1);
	Mark mark = mark_read();
	TimestampTz reach = Max(mark.time, past_id);
	int64 token = NO_TOKEN;
	GeneratorView view;

	/* Other databases share the generator, so it is left alone if it can be. */
	if (generator != NULL && generator_view(generator).next.tick <= request->tick)
		generator_new_version(generator);
	view = generator_view(generator);

	/*
	 * The generator that wrote the mark knows more than the mark does.  If it
	 * is past the ID already, no floor is needed.  If not, the ID lies above
	 * all that were issued, and nobody need wait out the rest of the lease.
	 */
	if (mark.token == view.token && view.next.tick > request->tick)
		token = mark.token;
	else if (mark.token == view.token)
		reach = past_id;

	mark_save(&mark, reach, token, &request->record, format);
}

Datum
snowflake_advance(PG_FUNCTION_ARGS)
{
	int64 id = PG_GETARG_INT64(0);
	bool force = PG_GETARG_BOOL(1);
	bool chooses_format;
	Request request;

	if (!has_privs_of_role(GetUserId(), ROLE_PG_DATABASE_OWNER) && !sequences_user_may_write())
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("permission denied to advance the ID mark"),
				 errdetail("The mark holds for every table of the database."),
				 errhint("Call snowflake_advance() as the database's owner or a superuser.")));
	sequence_check_writable("advance the ID mark");
	shared_memory(); /* attaching may wait, so it comes before the lock */

	chooses_format = !record_read().is_chosen && chosen_format_user_may_write();
	if (chooses_format)
		chosen_format_lock();
	do
	{
		TimestampTz time;

		request.record = record_read();
		request.format = format_in_force(&request.record);
		format_in_force_check_recordable(&request.record);
		time = format_id_time(&request.format, id);
		if (!force)
			check_plausible(&request.format, id, time);
		request.tick = format_tick_at(&request.format, time);
	} while (!record_with_lock(&request.record, true, advance_mark, &request));
	if (chooses_format)
		chosen_format_write(request.record.state == RECORD_PRESENT ? record_format(&request.record) : &request.format);
	format_in_force_report_mended(&request.record, &request.format);
	PG_RETURN_VOID();
}

static void
reset_mark(void *argument)
{
	const Request *request = argument;
	Generator *generator = generator_find(&request->format);
	Mark mark = mark_read();
	TimestampTz now;

	lease_revoke_all();
	if (generator != NULL)
		generator_pull_back(generator, &request->format);

	/* IDs up to this moment were on time, and a restart must not repeat them. */
	now = GetCurrentTimestamp();
	mark_save(&mark, Min(mark.time, now + 1), NO_TOKEN, NULL, NULL);
	if (request->forget_format)
		format_in_force_forget(true);
}

/* All that anyone but a superuser may do: the mark, the generator and a format that is still known stay. */
static void
clear_record(void *argument)
{
	lease_revoke_all();
	format_in_force_forget(false);
}

static void
refuse_reset(void)
{
	ereport(ERROR,
			(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			 errmsg("permission denied to reset the ID generator"),
			 errdetail("The generator is shared by every database of the server."),
			 errhint("Call snowflake_reset() as a superuser. The database's owner can only clear a damaged record, with forget_format => true.")));
}

Datum
snowflake_reset(PG_FUNCTION_ARGS)
{
	Request request = {.forget_format = PG_GETARG_BOOL(0)};
	bool changes_schema = request.forget_format && superuser();
	LockedWork work = superuser() ? reset_mark : clear_record;

	if (!superuser() && !(request.forget_format && sequences_user_may_write()))
		refuse_reset();
	sequence_check_writable("reset the ID generator");
	shared_memory(); /* attaching may wait, so it comes before the lock */

	if (changes_schema)
		chosen_format_lock();
	do
	{
		request.record = record_read();
		if (!superuser() && request.record.found != RECORD_DAMAGED && request.record.found != RECORD_WIPED)
			refuse_reset();

		/* This is the remedy for a damaged record and for settings that contradict it. */
		if (request.record.state == RECORD_PRESENT)
			request.format = *record_format(&request.record);
		else
			request.format = request.forget_format ? format_settings_apply(NULL) : format_in_force(&request.record);
	} while (!record_with_lock(&request.record, true, work, &request));
	if (changes_schema)
		chosen_format_write(NULL);
	PG_RETURN_VOID();
}
