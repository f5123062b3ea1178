/*-------------------------------------------------------------------------
 * format_in_force.c
 *	  The format in force: the database's record, or else the settings'.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/parallel.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "format/layout_text.h"
#include "generator/format_in_force.h"
#include "settings/format_settings.h"
#include "settings/settings.h"

static bool warned_of_wipe = false;

/* A hint's call has to work off the search_path too. */
static const char *
setup_name(void)
{
	return quote_qualified_identifier(get_namespace_name(sequences_extension().extnamespace), "snowflake_setup");
}

static void
refuse_damaged(const Record *record)
{
	ereport(ERROR,
			(errcode(ERRCODE_DATA_CORRUPTED),
			 errmsg("the record of this database's ID format is damaged"),
			 errdetail("The values %lld and %lld of \"snowflake_state_epoch\" and \"snowflake_state_layout\" fail their checksum, as after a script that sets every sequence.",
					   (long long) record->values.epoch, (long long) record->values.layout),
			 record->format_count > 0 ?
				 errhint("To record the format %s again, as the database's owner, run SELECT %s().",
						 format_to_text(&record->formats[0]), setup_name()) :
				 errhint("As the database's owner, call snowflake_reset(forget_format => true), then snowflake_setup() with the format of the stored IDs, and snowflake_advance() with the highest of them.")));
}

void
format_in_force_refuse_contested(const Record *record)
{
	StringInfo formats = makeStringInfo();
	StringInfo calls = makeStringInfo();

	for (int i = 0; i < record->format_count; i++)
	{
		const Format *format = &record->formats[i];

		appendStringInfo(formats, "%s%s", i > 0 ? ", and " : "", format_to_text(format));
		appendStringInfo(calls, "%sSELECT %s(epoch => '%s', layout => '%s')", i > 0 ? " or " : "", setup_name(),
						 utc_text(format->epoch), layout_to_text(&format->layout));
	}
	ereport(ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("this database has more than one ID format"),
			 errdetail("They are %s. A dump or a schema of another database has brought one of them.", formats->data),
			 errhint("As the database's owner, name the format that the stored IDs have: run %s.", calls->data)));
}

/* A format that is set for every connection is no guess. */
static void
accept_wiped(const Record *record, const Format *format)
{
	if (!format_settings_are_shared())
		refuse_damaged(record);
	if (warned_of_wipe || IsParallelWorker())
		return;

	warned_of_wipe = true;
	ereport(WARNING,
			(errcode(ERRCODE_DATA_CORRUPTED),
			 errmsg("the record of this database's ID format was reset"),
			 errdetail("The format that is set, %s, is used in its place, and the next ID records it.",
					   format_to_text(format)),
			 errhint("Make the script that resets every sequence skip those named snowflake_state_*.")));
}

/* An error if the record is damaged or contested, or if the settings contradict it. */
Format
format_in_force(const Record *record)
{
	Format format;

	if (record->state == RECORD_DAMAGED)
		refuse_damaged(record);
	if (record->state == RECORD_CONTESTED)
		format_in_force_refuse_contested(record);
	format = format_settings_apply(record_format(record));
	if (record->state == RECORD_WIPED)
		accept_wiped(record, &format);
	else
		warned_of_wipe = false;
	return format;
}

/*
 * Citus passes ALTER DATABASE on to its workers, and neither a connection's
 * settings nor the record.  They would decode these IDs in another format.
 */
void
format_in_force_check_shared(const Format *format)
{
	Format set = format_settings_apply(NULL);

	if (settings_citus_is_loaded() && (format_settings_are_private() || !format_is_same(format, &set)))
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("cannot record an ID format that is not set for the whole database"),
				 errdetail("Citus is loaded, and its other nodes would use another format."),
				 errhint("Set \"snowflake.epoch\" and \"snowflake.layout\" with ALTER DATABASE ... SET first, and reconnect.")));
}

/* For whoever is about to record the settings' format, if the database has none. */
void
format_in_force_check_recordable(const Record *record)
{
	Format format;

	if (record->state == RECORD_PRESENT)
		return;
	format = record->state == RECORD_NONE ? format_settings_choose(NULL, NULL) : format_settings_apply(NULL);
	format_in_force_check_shared(&format);
}

/* For whoever has just written the record, and no longer holds the lock. */
void
format_in_force_report_mended(const Record *old, const Format *format)
{
	if (old->margin != 0 || (old->found == RECORD_WIPED && old->state == RECORD_PRESENT))
		ereport(WARNING,
				(errcode(ERRCODE_DATA_CORRUPTED),
				 old->margin != 0 ? errmsg("the record of this database's ID format was moved ahead") :
									errmsg("the record of this database's ID format was reset"),
				 errdetail("Its format, %s, has been recorded again.", format_to_text(format)),
				 errhint("Make the script that sets every sequence skip those named snowflake_state_*.")));
}

/* From now on, even within this statement, the record no longer decides. */
void
format_in_force_forget(bool with_copy)
{
	record_forget(with_copy);
	settings_changes++;
}
