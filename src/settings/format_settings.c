/*-------------------------------------------------------------------------
 * format_settings.c
 *	  The settings, and the format and node that they put in force.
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

#include <limits.h>

#include "access/parallel.h"
#include "utils/guc.h"
#include "utils/guc_tables.h"

#include "format/format_text.h"
#include "settings/settings.h"

/* snowflake.epoch or snowflake.layout */
typedef struct FormatSetting
{
	const char *name;
	char *text;
	const struct config_generic *variable;
	bool forbidden; /* a placeholder was dropped for lack of rights */
} FormatSetting;

int settings_max_wait = 1000;
int settings_max_drift = 0;
bool settings_enable_id_ranges = true;
uint64 settings_changes = 1;

static int node_id = NODE_UNSET;
static FormatSetting epoch_setting = {.name = "snowflake.epoch"};
static FormatSetting layout_setting = {.name = "snowflake.layout"};
static bool adopting_placeholder = false;
static bool warned_of_mismatch = false;

static const struct config_generic *
find_variable(const char *name)
{
#if PG_VERSION_NUM >= 160000
	return find_option(name, false, true, ERROR);
#else
	struct config_generic **variables = get_guc_variables();

	for (int i = 0; i < GetNumConfigOptions(); i++)
		if (pg_strcasecmp(variables[i]->name, name) == 0)
			return variables[i];
	return NULL;
#endif
}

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
assign_node_id(int value, void *extra)
{
	settings_changes++;
}

static void
define_format_setting(FormatSetting *setting, const char *description,
					  const char *boot_text, GucStringCheckHook check)
{
	const struct config_generic *placeholder = find_variable(setting->name);
	GucSource source = placeholder != NULL ? placeholder->source : PGC_S_DEFAULT;
	GucSource reset_source = placeholder != NULL ? placeholder->reset_source : PGC_S_DEFAULT;

	adopting_placeholder = true;
	DefineCustomStringVariable(setting->name, description, NULL, &setting->text,
							   boot_text, PGC_SUSET, 0, check, assign_text, NULL);
	adopting_placeholder = false;

	/* The check hook took everything, so only rights can have lost a value. */
	setting->variable = find_variable(setting->name);
	setting->forbidden = setting->variable->source < source ||
						 setting->variable->reset_source < reset_source;
}

void
settings_define(void)
{
	DefineCustomIntVariable("snowflake.node_id",
							"Sets the node that this server's IDs carry.",
							"Every running server needs its own. -1 means unset.",
							&node_id, NODE_UNSET, NODE_UNSET, INT_MAX,
							PGC_SUSET, 0, NULL, assign_node_id, NULL);
	define_format_setting(&epoch_setting,
						  "Sets the time from which IDs count: a preset, Unix milliseconds or a date.",
						  "twitter", check_epoch);
	define_format_setting(&layout_setting,
						  "Sets how the bits of an ID are divided; empty means the epoch's own layout.",
						  "", check_layout);
	DefineCustomIntVariable("snowflake.max_wait",
							"Sets how long a call may wait for the next tick or for a clock that stepped back.",
							"0 never waits.",
							&settings_max_wait, 1000, 0, INT_MAX,
							PGC_USERSET, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable("snowflake.max_drift",
							"Sets how far IDs may run ahead of the clock in place of waiting.",
							"-1 means no limit.",
							&settings_max_drift, 0, DRIFT_UNLIMITED, INT_MAX,
							PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomBoolVariable("snowflake.enable_id_ranges",
							 "Lets the planner turn conditions on creation time into ID ranges.",
							 NULL, &settings_enable_id_ranges, true,
							 PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);

#if PG_VERSION_NUM >= 150000
	MarkGUCPrefixReserved("snowflake");
#else
	EmitWarningsOnPlaceholders("snowflake");
#endif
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
settings_check_allowed(void)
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
settings_format(const Format *recorded)
{
	bool layout_given;
	Format set;

	settings_check_allowed();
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

/* format may be NULL where it is not known. */
int
settings_node_or_unset(const Format *format)
{
	if (node_id == NODE_UNSET && format != NULL && format->layout.node_bits == 0)
		return 0;
	return node_id;
}

/* The node that new IDs carry, or an error. */
int
settings_node(const Format *format)
{
	int node = settings_node_or_unset(format);

	if (node == NODE_UNSET)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("cannot generate ID because \"snowflake.node_id\" is not set"),
				 errdetail("Every running server needs a node ID of its own, from 0 to %lld.",
						   (long long) bits_max(format->layout.node_bits)),
				 errhint("As a superuser, run one at a time: LOAD 'snowflake'; ALTER SYSTEM SET snowflake.node_id = 1; SELECT pg_reload_conf();")));

	format_check_part("node ID", node, format->layout.node_bits,
					  "Set \"snowflake.node_id\" to a value in that range that no other running server uses.");
	return node;
}
