/*-------------------------------------------------------------------------
 * admin.c
 *	  Move a database's mark by hand: advance it, or reset it.
 *
 * Both revoke every lease while they hold the state's lock.  From then on no
 * backend of this database gets an ID until it has seen the new mark.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/timestamp.h"

#include "generator/format_in_force.h"
#include "generator/lease.h"
#include "settings/format_settings.h"
#include "storage/record.h"

#define PLAUSIBLE_LEAD_US USECS_PER_HOUR

PG_FUNCTION_INFO_V1(snowflake_advance);
PG_FUNCTION_INFO_V1(snowflake_reset);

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
				 errhint("Set \"snowflake.epoch\" and \"snowflake.layout\" to the format that made the ID. If they are right, pass force => true; no ID is then issued before that time.")));
}

Datum
snowflake_advance(PG_FUNCTION_ARGS)
{
	int64 id = PG_GETARG_INT64(0);
	bool force = PG_GETARG_BOOL(1);
	Relation lock;
	bool recorded;
	Format format;
	TimestampTz time;
	int64 tick;
	GeneratorView view;
	Mark mark;
	int64 token = NO_TOKEN;
	TimestampTz reach;

	if (!has_privs_of_role(GetUserId(), ROLE_PG_DATABASE_OWNER))
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("permission denied to advance the ID mark"),
				 errdetail("The mark holds for every table of the database."),
				 errhint("Call snowflake_advance() as the database's owner or a superuser.")));
	sequences_check_writable("advance the ID mark");

	lock = sequences_lock(true);
	format = format_in_force(&recorded);
	time = format_id_time(&format, id);
	if (!force)
		check_plausible(&format, id, time);
	tick = format_tick_at(&format, time);

	lease_revoke_all();
	view = generator_view(generator_find(&format));
	mark = mark_read();
	reach = Max(mark.time, format_tick_start(&format, tick + 1));

	/*
	 * The generator that wrote the mark knows more than the mark does.  If it
	 * is past the ID already, no floor is needed.  If not, the ID lies above
	 * all that were issued, and nobody need wait out the rest of the lease.
	 */
	if (mark.token == view.token && view.next.tick > tick)
		token = mark.token;
	else if (mark.token == view.token)
		reach = format_tick_start(&format, tick + 1);

	mark_save(&mark, reach, token, recorded ? NULL : &format);
	sequences_unlock(lock);
	PG_RETURN_VOID();
}

Datum
snowflake_reset(PG_FUNCTION_ARGS)
{
	bool forget_format = PG_GETARG_BOOL(0);
	Relation lock;
	Format format;
	Generator *generator;
	Mark mark;
	TimestampTz now;

	if (!superuser())
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("permission denied to reset the ID generator"),
				 errdetail("The generator is shared by every database of the server."),
				 errhint("Call snowflake_reset() as a superuser.")));
	sequences_check_writable("reset the ID generator");

	/* This is the remedy for a damaged record and for settings that contradict it. */
	lock = sequences_lock(true);
	if (record_read(&format) != RECORD_PRESENT)
		format = forget_format ? format_settings_apply(NULL) : format_in_force(NULL);

	lease_revoke_all();
	generator = generator_find(&format);
	if (generator != NULL)
		generator_pull_back(generator, &format);

	/* IDs up to this moment were on time, and a restart must not repeat them. */
	mark = mark_read();
	now = GetCurrentTimestamp();
	mark_save(&mark, Min(mark.time, now + 1), NO_TOKEN, NULL);
	if (forget_format)
		format_in_force_forget();

	sequences_unlock(lock);
	PG_RETURN_VOID();
}
