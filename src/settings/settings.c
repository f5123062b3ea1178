/*-------------------------------------------------------------------------
 * settings.c
 *	  The settings that are plain numbers and switches.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <limits.h>

#include "compat.h"
#include "settings/settings.h"

int settings_max_wait = 1000;
int settings_max_drift = 0;
bool settings_enable_id_ranges = true;
uint64 settings_changes = 1;

void
settings_define(void)
{
	DefineCustomIntVariable("snowflake.max_wait",
							"Sets how long a call may wait for the next tick or for a clock that stepped back.",
							"0 never waits.",
							&settings_max_wait, 1000, 0, INT_MAX,
							PGC_USERSET, SETTING_FLAGS | GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomIntVariable("snowflake.max_drift",
							"Sets how far IDs may run ahead of the clock in place of waiting.",
							"-1 means no limit.",
							&settings_max_drift, 0, DRIFT_UNLIMITED, INT_MAX,
							PGC_SIGHUP, SETTING_FLAGS | GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomBoolVariable("snowflake.enable_id_ranges",
							 "Lets the planner answer queries on creation time from an index on the ID.",
							 NULL, &settings_enable_id_ranges, true,
							 PGC_USERSET, SETTING_FLAGS | GUC_EXPLAIN, NULL, NULL, NULL);
}

/* Citus has to be preloaded, so this is the same for a connection's whole life. */
bool
settings_citus_is_loaded(void)
{
	return GetConfigOption("citus.version", true, false) != NULL;
}
