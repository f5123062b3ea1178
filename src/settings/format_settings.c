/*-------------------------------------------------------------------------
 * format_settings.c
 *	  snowflake.epoch and snowflake.layout, and the format that they ask for.
 *
 * Until the library loads, PostgreSQL keeps any value from anyone as a
 * placeholder.  At load it drops a bad or forbidden one and may fall back to
 * the built-in default, even past the configuration file.  A database's first
 * ID would then record the wrong format for good, so neither kind of value is
 * allowed to vanish: a bad one is kept, and fails when it is used; a forbidden
 * one is remembered.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/parallel.h"
#include "utils/guc.h"
#include "utils/guc_tables.h"

#include "compat.h"
#include "format/format_text.h"
#include "settings/format_settings.h"
#include "settings/settings.h"

/* snowflake.epoch or snowflake.layout */
typedef struct FormatSetting
{
	const char *name;
	char *text;
	const struct config_generic *variable;
	bool forbidden; /* a placeholder was dropped for lack of rights */
} FormatSetting;

static FormatSetting epoch_setting = {.name = "snowflake.epoch"};
static FormatSetting layout_setting = {.name = "snowflake.layout"};
static bool adopting_placeholder = false;
static bool warned_of_mismatch = false;

static bool
accept_text(const char *what, const char *fault, const char *hint)
{
	/* A worker copies its leader, and must not fail an unrelated query. */
	if (fault == NULL || IsParallelWorker())
		return true;

	if (adopting_placeholder)
	{
		ereport(WARNING,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("invalid value for parameter \"%s\"", what),
				 errdetail("%s", fault),
				 errhint("%s", hint)));
		return true;
	}

	GUC_check_errdetail("%s", fault);
	GUC_check_errhint("%s", hint);
	return false;
}

static bool
check_epoch(char **input, void **extra, GucSource source)
{
	TimestampTz epoch;
	Layout layout;

	return accept_text(epoch_setting.name, parse_epoch(*input, &epoch, &layout), EPOCH_HINT);
}

static bool
check_layout(char **input, void **extra, GucSource source)
{
	Layout layout;
	bool given;

	return accept_text(layout_setting.name, parse_layout(*input, &layout, &given), LAYOUT_HINT);
}

static void
assign_text(const char *input, void *extra)
{
	settings_changes++;
}

static void
define_format_setting(FormatSetting *setting, const char *description,
					  const char *boot_text, GucStringCheckHook check)
{
	const struct config_generic *placeholder = find_setting(setting->name);
	GucSource source = placeholder != NULL ? placeholder->source : PGC_S_DEFAULT;
	GucSource reset_source = placeholder != NULL ? placeholder->reset_source : PGC_S_DEFAULT;

	adopting_placeholder = true;
	DefineCustomStringVariable(setting->name, description, NULL, &setting->text,
							   boot_text, PGC_SUSET, 0, check, assign_text, NULL);
	adopting_placeholder = false;

	/* The check hook took everything, so only rights can have lost a value. */
	setting->variable = find_setting(setting->name);
	setting->forbidden = setting->variable->source < source ||
						 setting->variable->reset_source < reset_source;
}

void
format_settings_define(void)
{
	define_format_setting(&epoch_setting,
						  "Sets the time from which IDs count: a preset, Unix milliseconds or a date.",
						  "twitter", check_epoch);
	define_format_setting(&layout_setting,
						  "Sets how the bits of an ID are divided; empty means the epoch's own layout.",
						  "", check_layout);
}

static void
check_allowed(const FormatSetting *setting)
{
	/* A SET that did succeed overrides whatever was lost. */
	if (setting->forbidden && setting->variable->source < PGC_S_SESSION)
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("permission denied to set parameter \"%s\"", setting->name),
				 errdetail("This connection set it before the library was loaded, and \"%s\" would be used in its place.",
						   setting->text),
				 errhint("Reconnect without setting it, and have a superuser set it for the server or the database.")));
}

void
format_settings_check_allowed(void)
{
	check_allowed(&epoch_setting);
	check_allowed(&layout_setting);
}

/*
 * A server-wide setting also serves databases that have no format yet, so it
 * may differ from this one's.  Any narrower setting was meant for this one.
 */
static void
report_mismatch(const FormatSetting *setting, const Format *recorded)
{
	bool server_wide = setting->variable->source <= PGC_S_GLOBAL;

	if (server_wide && (warned_of_mismatch || IsParallelWorker()))
		return;
	warned_of_mismatch |= server_wide;

	ereport(server_wide ? WARNING : ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("\"%s\" differs from the format that this database has recorded", setting->name),
			 errdetail("The setting is \"%s\", but the database keeps the format of its first ID, %s.",
					   setting->text, format_to_text(recorded)),
			 server_wide ?
				 errhint("The recorded format is used. To silence this warning, set the same one with ALTER DATABASE.") :
				 errhint("Reset the setting. If no stored ID matters, a superuser can call snowflake_reset(forget_format => true) instead.")));
}

/* The format in force, given the database's record or NULL. */
Format
format_settings_apply(const Format *recorded)
{
	bool layout_given;
	Format set;

	format_settings_check_allowed();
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
