/*-------------------------------------------------------------------------
 * node.c
 *	  The node that this server's IDs carry.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <limits.h>

#include "compat.h"
#include "settings/node.h"
#include "settings/settings.h"

static int node_id = NODE_UNSET;

static void
assign_node_id(int value, void *extra)
{
	settings_changes++;
}

void
node_define_settings(void)
{
	DefineCustomIntVariable("snowflake.node_id",
							"Sets the node that this server's IDs carry.",
							"Every running server needs its own. -1 means unset.",
							&node_id, NODE_UNSET, NODE_UNSET, INT_MAX,
							PGC_SUSET, SETTING_FLAGS, NULL, assign_node_id, NULL);
}

/* format may be NULL where it is not known. */
int
node_or_unset(const Format *format)
{
	if (node_id == NODE_UNSET && format != NULL && format->layout.node_bits == 0)
		return 0;
	return node_id;
}

/* The node that new IDs carry, or an error. */
int
node_in_force(const Format *format)
{
	int node = node_or_unset(format);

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
