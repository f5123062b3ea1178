/*-------------------------------------------------------------------------
 * hooks.c
 *	  Where the planner calls the rewrites.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/plancat.h"

#include "planner/hooks.h"
#include "planner/id_ranges.h"
#include "settings/settings.h"

PG_FUNCTION_INFO_V1(snowflake_internal_decode_support);

static get_relation_info_hook_type previous_hook = NULL;

/*
 * Being called at all makes the planner load the library, so that the hook
 * below is there for a connection's first query.
 */
Datum
snowflake_internal_decode_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}

static void
on_relation_info(PlannerInfo *root, Oid relid, bool inherited, RelOptInfo *rel)
{
	if (previous_hook != NULL)
		previous_hook(root, relid, inherited, rel);

	/* A partition gets its parent's conditions, which are done by then. */
	if (settings_enable_id_ranges && rel->reloptkind == RELOPT_BASEREL &&
		root->parse->jointree != NULL)
		id_ranges_rewrite(root, rel->relid, relid);
}

void
planner_install_hooks(void)
{
	previous_hook = get_relation_info_hook;
	get_relation_info_hook = on_relation_info;
}
