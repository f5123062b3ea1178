/*-------------------------------------------------------------------------
 * snowflake.c
 *	  Load the library: wiring only.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"

#include "planner/hooks.h"
#include "settings/settings.h"
#include "storage/sequences.h"

PG_MODULE_MAGIC;

#if PG_VERSION_NUM < 160000
void _PG_init(void);
#endif

void
_PG_init(void)
{
	settings_define();
	state_init();
	planner_init();
}
