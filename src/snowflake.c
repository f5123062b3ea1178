/*-------------------------------------------------------------------------
 * snowflake.c
 *	  Load the library: wiring only.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"

#include "compat.h"
#include "generator/shared_memory.h"
#include "planner/hooks.h"
#include "settings/format_settings.h"
#include "settings/node.h"
#include "settings/settings.h"
#include "storage/sequences.h"

PG_MODULE_MAGIC;

void
_PG_init(void)
{
	settings_define();
	format_settings_define();
	node_define_settings();
	MarkGUCPrefixReserved("snowflake");

	sequences_init();
	shared_memory_reserve();
	planner_install_hooks();
}
