/*-------------------------------------------------------------------------
 * setup.c
 *	  snowflake_setup(): choose a database's format, and make it part of the schema.
 *
 * The node comes from the server's settings, so a node ID is only compared with
 * them.  That lets one migration serve this edition and the SQL edition.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "exports.h"
#include "format/format_text.h"
#include "generator/clock.h"
#include "generator/format_in_force.h"
#include "generator/lease.h"
#include "settings/format_settings.h"
#include "settings/node.h"
#include "settings/settings.h"
#include "storage/chosen_format.h"
#include "storage/sequence_page.h"

PG_FUNCTION_INFO_V1(snowflake_setup);

typedef struct Request
{
	const char *epoch;	/* NULL if it was not given */
	const char *layout; /* the same */
	Format named;		/* by those two, with defaults for the rest */

	Record record;
	Format format;
} Request;

static bool
fits_request(const Request *request, const Format *format)
{
	return (request->epoch == NULL || format->epoch == request->named.epoch) &&
		   (request->layout == NULL || layout_identity(&format->layout) == layout_identity(&request->named.layout));
}

/* The database has one format, or several after a load.  The request has to fit exactly one. */
static Format
pick_known_format(const Request *request)
{
	const Record *record = &request->record;
	const Format *fitting = NULL;
	int count = 0;

	for (int i = 0; i < record->format_count; i++)
	{
		const Format *format = &record->formats[i];

		if (request->epoch != NULL && format_is_same(format, &request->named))
			return *format;
		if (fits_request(request, format))
		{
			fitting = format;
			count++;
		}
	}
	if (count == 1)
		return *fitting;
	if (record->state == RECORD_CONTESTED)
		format_in_force_refuse_contested(record);
	ereport(ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("the format differs from the one that this database has recorded"),
			 errdetail("The database keeps its first format, %s.", format_to_text(&record->formats[0])),
			 errhint("Leave out the epoch and the layout. If no stored ID matters, a superuser can call snowflake_reset(forget_format => true) first.")));
}

static Format
choose_new_format(const Request *request)
{
	const Record *record = &request->record;
	Format format;

	/* Stored IDs have a format that is no longer known, so none is guessed. */
	if (record->state == RECORD_DAMAGED || (record->state == RECORD_WIPED && request->epoch == NULL))
		(void) format_in_force(record);

	format = format_settings_choose(request->epoch, request->layout);
	format_in_force_check_shared(&format);
	(void) format_settings_apply(&format); /* refuses a setting that would contradict it from now on */
	(void) clock_tick(&format, GetCurrentTimestamp());
	return format;
}

static void
check_node(int node, const Format *format)
{
	int own = node_or_unset(format);

	if (node == NODE_UNSET)
		return;
	format_check_part("node ID", node, format->layout.node_bits, "Pass a node ID in that range.");
	if (node != own)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("node ID %d is not this server's", node),
				 own == NODE_UNSET ? errdetail("The server's settings give it no node ID.") :
									 errdetail("The server's settings give it node ID %d.", own),
				 errhint("Leave out the node ID. With the extension, a superuser sets it in \"snowflake.node_id\" or \"snowflake.node_map\".")));
}

static void
write_record(void *argument)
{
	const Request *request = argument;

	/* Backends may hold leases in the format that is given up. */
	if (request->record.state == RECORD_CONTESTED)
		lease_revoke_all();
	record_write(&request->record, &request->format);
}

static Request
read_request(FunctionCallInfo fcinfo)
{
	Request request = {.epoch = PG_ARGISNULL(1) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(1))};
	const char *layout = PG_ARGISNULL(2) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(2));
	bool layout_given;

	request.named = parse_format(request.epoch != NULL ? request.epoch : "twitter", layout, "", &layout_given);
	request.layout = layout_given ? layout : NULL;
	return request;
}

Datum
snowflake_setup(PG_FUNCTION_ARGS)
{
	Request request;

	if (!chosen_format_user_may_write())
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("permission denied to set up the ID generator"),
				 errdetail("The format holds for every table of the database."),
				 errhint("Call snowflake_setup() as the database's owner, the role that created the extension, or a superuser.")));
	sequence_check_writable("set up the ID generator");
	if (PG_ARGISNULL(0))
		ereport(ERROR,
				(errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				 errmsg("the node ID is NULL"),
				 errdetail("That usually comes from a variable that is not set."),
				 errhint("Pass the server's node ID, or leave the argument out.")));
	request = read_request(fcinfo);

	chosen_format_lock();
	do
	{
		request.record = record_read();
		request.format = request.record.format_count > 0 ? pick_known_format(&request) : choose_new_format(&request);
		check_node(PG_GETARG_INT32(0), &request.format);
		if (request.record.state == RECORD_CONTESTED)
			shared_memory(); /* attaching may wait, so it comes before the lock */
	} while (!record_with_lock(&request.record, true, write_record, &request));
	chosen_format_write(&request.format);

	/* This statement may have decoded in another format already. */
	settings_changes++;
	PG_RETURN_VOID();
}
