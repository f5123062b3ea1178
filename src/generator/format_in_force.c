/*-------------------------------------------------------------------------
 * format_in_force.c
 *	  The format in force: the database's record, or else the settings'.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "generator/format_in_force.h"
#include "settings/format_settings.h"
#include "settings/settings.h"
#include "storage/record.h"

/* An error if the two conflict.  recorded may be NULL. */
Format
format_in_force(bool *recorded)
{
	Format format;
	RecordState state = record_read(&format);

	if (state == RECORD_DAMAGED)
		record_refuse_damaged();
	if (recorded != NULL)
		*recorded = state == RECORD_PRESENT;
	return format_settings_apply(state == RECORD_PRESENT ? &format : NULL);
}

/* From now on, even within this statement, the settings decide. */
void
format_in_force_forget(void)
{
	record_forget();
	settings_changes++;
}
