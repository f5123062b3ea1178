/*-------------------------------------------------------------------------
 * format_settings.c
 *	  snowflake.epoch and snowflake.layout, and the format that they ask for.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/parallel.h"
#include "utils/guc_tables.h"

#include "format/format_text.h"
#include "settings/format_settings.h"
#include "settings/guarded.h"

#define ASK_SUPERUSER "A superuser can set it for the server or the database."

static bool check_epoch(char **input, void **extra, GucSource source);
static bool check_layout(char **input, void **extra, GucSource source);

static GuardedSetting epoch_setting = {
	.name = "snowflake.epoch",
	.description = "Sets the time from which IDs count: a preset, Unix milliseconds or a date.",
	.boot_text = "twitter",
	.context = PGC_SUSET,
	.check = check_epoch,
	.forbidden_hint = ASK_SUPERUSER,
};
static GuardedSetting layout_setting = {
	.name = "snowflake.layout",
	.description = "Sets how the bits of an ID are divided; empty means the epoch's own layout.",
	.boot_text = "",
	.context = PGC_SUSET,
	.check = check_layout,
	.forbidden_hint = ASK_SUPERUSER,
};
static bool warned_of_mismatch = false;

static bool
check_epoch(char **input, void **extra, GucSource source)
{
	TimestampTz epoch;
	Layout layout;

	return guarded_accept(&epoch_setting, parse_epoch(*input, &epoch, &layout), EPOCH_HINT);
}

static bool
check_layout(char **input, void **extra, GucSource source)
{
	Layout layout;
	bool given;

	return guarded_accept(&layout_setting, parse_layout(*input, &layout, &given), LAYOUT_HINT);
}

void
format_settings_define(void)
{
	guarded_define(&epoch_setting);
	guarded_define(&layout_setting);
}

/* Whether either is set for this connection or role only. */
bool
format_settings_are_private(void)
{
	return epoch_setting.variable->source > PGC_S_DATABASE ||
		   layout_setting.variable->source > PGC_S_DATABASE;
}

/* Whether the epoch is set at all, and both alike for every connection. */
bool
format_settings_are_shared(void)
{
	return epoch_setting.variable->source != PGC_S_DEFAULT && !format_settings_are_private();
}

/*
 * A server-wide setting also serves databases that have no format yet, so it
 * may differ from this one's.  Any narrower setting was meant for this one.
 */
static void
report_mismatch(const GuardedSetting *setting, const Format *recorded)
{
	bool server_wide = setting->variable->source <= PGC_S_GLOBAL;

	if (server_wide && (warned_of_mismatch || IsParallelWorker()))
		return;
	warned_of_mismatch |= server_wide;

	ereport(server_wide ? WARNING : ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("\"%s\" differs from the format that this database has recorded", setting->name),
			 errdetail("The setting is \"%s\", but the database's format is %s.",
					   setting->text, format_to_text(recorded)),
			 server_wide ?
				 errhint("The recorded format is used. To silence this warning, set the same one with ALTER DATABASE.") :
				 errhint("Reset the setting. If no stored ID matters, a superuser can call snowflake_reset(forget_format => true) instead.")));
}

/* The format for a database that has none.  Where a text is NULL, the setting's is taken. */
Format
format_settings_choose(const char *epoch, const char *layout)
{
	bool layout_given;
	Format format;

	(void) format_settings_apply(NULL); /* refuses a bad or forbidden setting */
	layout = layout != NULL ? layout : layout_setting.text;
	format = parse_format(epoch != NULL ? epoch : epoch_setting.text, layout, "", &layout_given);
	check_new_format(&format, layout);
	return format;
}

/* The format in force, given the database's record or NULL. */
Format
format_settings_apply(const Format *recorded)
{
	bool layout_given;
	Format set;

	guarded_check_allowed(&epoch_setting);
	guarded_check_allowed(&layout_setting);
	set = parse_format(epoch_setting.text, layout_setting.text, "snowflake.", &layout_given);
	if (recorded == NULL)
		return set;

	if (epoch_setting.variable->source != PGC_S_DEFAULT && set.epoch != recorded->epoch)
		report_mismatch(&epoch_setting, recorded);
	if (!layout_given)
		return *recorded;
	if (layout_identity(&set.layout) != layout_identity(&recorded->layout))
	{
		report_mismatch(&layout_setting, recorded);
		return *recorded;
	}

	/* The same format, with the node split as the setting has it. */
	return format_make(recorded->epoch, &set.layout);
}
