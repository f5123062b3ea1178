/*-------------------------------------------------------------------------
 * hooks.c
 *	  Where the planner calls the rewrites.
 *
 * There is no planner_hook, since a connection's first query only loads the
 * library once it is being planned.
 *
 * The rewrites run only for a query that decodes an ID.  None may change its
 * rows, or cost its plan an index, a hash join or an excluded table;
 * other_uses.c finds out whether one would.  In the order of their turns:
 *
 * When a table is first seen
 *	min_max.c             max of the time becomes the time of max
 *	sort_keys.c           a foreign or partitioned table is sorted by ID
 *	id_ranges.c           conditions become ranges
 *	default_partitions.c  IS NOT NULL becomes a range, where PostgreSQL would
 *	                      prune a default partition wrongly
 *	foreign_limits.c      their limits become parameters for a remote server
 * When a child is first seen
 *	children.c            its parent's conditions are fitted to it
 * When a table has its paths
 *	join_ranges.c         joins on time get index lookups
 *	sorted_paths.c        an index on the ID is offered as one on time
 * When a query has its paths
 *	ordered_partitions.c  partitions are read in turn, and not merged
 *
 * They do not reach the ON clause of a full join.  An ordering does not reach
 * into a security-barrier view, or into an arm of a UNION ALL that has a WHERE of
 * its own.  A foreign server is sent no range that comes from a join, and no
 * ordering that is WITH TIES, has other keys, or stands above a UNION ALL.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "nodes/supportnodes.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planmain.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"
#include "utils/syscache.h"

#include "exports.h"
#include "planner/children.h"
#include "planner/hooks.h"
#include "planner/id_ranges.h"
#include "planner/join_ranges.h"
#include "planner/min_max.h"
#include "planner/ordered_partitions.h"
#include "planner/planner_compat.h"
#include "planner/sort_keys.h"
#include "planner/sorted_paths.h"
#include "settings/settings.h"

PG_FUNCTION_INFO_V1(snowflake_internal_decode_support);

static void (*previous_new_relation)(NEW_RELATION_PARAMETERS) = NULL;
static set_rel_pathlist_hook_type previous_table_paths = NULL;
static create_upper_paths_hook_type previous_upper_paths = NULL;

/* How the support function appears among a plan's dependencies. */
static uint32 support_hash = 0;

static inline bool
query_decodes(const PlannerInfo *root)
{
	ListCell *cell;

	foreach(cell, root->glob->invalItems)
		if (lfirst_node(PlanInvalItem, cell)->hashValue == support_hash)
			return settings_enable_id_ranges;
	return false;
}

/*
 * Being called at all makes the planner load the library.  The dependency is
 * a note to the hooks, which so cost other queries next to nothing.
 */
Datum
snowflake_internal_decode_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request = (SupportRequestSimplify *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestSimplify) && request->root != NULL && settings_enable_id_ranges)
	{
		support_hash = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
		if (!query_decodes(request->root))
			record_plan_function_dependency(request->root, fcinfo->flinfo->fn_oid);
	}
	PG_RETURN_POINTER(NULL);
}

static pg_noinline void
rewrite_for_table(PlannerInfo *root, const RelOptInfo *rel)
{
	Target target = {.root = root, .varno = rel->relid, .entry = planner_rt_fetch(rel->relid, root)};

	if (rel->reloptkind == RELOPT_OTHER_MEMBER_REL)
		children_mark_conditions(&target);
	else if (root->parse->jointree != NULL)
	{
		min_max_rewrite(&target);
		sort_keys_rewrite(&target);
		id_ranges_rewrite_query(&target);
	}
	id_ranges_rewrite_policies(&target);
}

static void
on_new_relation(NEW_RELATION_PARAMETERS)
{
	if (previous_new_relation != NULL)
		previous_new_relation(NEW_RELATION_ARGUMENTS);
	if (query_decodes(root) && rel->rtekind == RTE_RELATION)
		rewrite_for_table(root, rel);
}

/* Not so a sample, or a table that another extension reads in its own way. */
static bool
may_read_by_index(const Target *target, const RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->pathlist)
		if (IsA(lfirst(cell), CustomPath) || IsA(lfirst(cell), AppendPath))
			return false;
	return rel->indexlist != NIL && target->entry->tablesample == NULL;
}

static pg_noinline void
add_paths_for_table(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *entry)
{
	Target target = {.root = root, .varno = rel->relid, .entry = entry};

	if (entry->inh)
	{
		children_unmark_conditions(rel);
		if (entry->relkind == RELKIND_PARTITIONED_TABLE)
			join_ranges_prune_partitions(&target, rel);
	}
	else if (may_read_by_index(&target, rel))
	{
		join_ranges_add_paths(&target, rel);
		sorted_paths_add(&target, rel);
	}
}

/* Ours come first, so that an extension that replaces a table's paths replaces these too. */
static void
on_table_paths(PlannerInfo *root, RelOptInfo *rel, Index varno, RangeTblEntry *entry)
{
	if (query_decodes(root))
		add_paths_for_table(root, rel, entry);
	if (previous_table_paths != NULL)
		previous_table_paths(root, rel, varno, entry);
}

static pg_noinline void
rewrite_final_paths(PlannerInfo *root, const RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->pathlist)
		lfirst(cell) = ordered_partitions_rewrite(root, lfirst(cell));
}

static void
on_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output, void *extra)
{
	if (stage == UPPERREL_FINAL && query_decodes(root))
		rewrite_final_paths(root, output);
	if (previous_upper_paths != NULL)
		previous_upper_paths(root, stage, input, output, extra);
}

void
planner_install_hooks(void)
{
	previous_new_relation = new_relation_hook;
	new_relation_hook = on_new_relation;
	previous_table_paths = set_rel_pathlist_hook;
	set_rel_pathlist_hook = on_table_paths;
	previous_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = on_upper_paths;
}
