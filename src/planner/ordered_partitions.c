/*-------------------------------------------------------------------------
 * ordered_partitions.c
 *	  Read partitions by ID one after another, where the plan would merge them by time.
 *
 * A merge reads a row from every partition before it returns its first.  If they
 * are ranges of IDs, an Append gives the same order.  That is safe for the time
 * alone or followed by the ID, and without a default partition.  It is done on
 * the finished paths, since the planner makes a partitioned table's paths anew
 * on the way there.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_opfamily.h"
#include "miscadmin.h"
#include "optimizer/pathnode.h"
#include "partitioning/partbounds.h"

#include "planner/planner_compat.h"
#include "planner/ordered_partitions.h"
#include "planner/sorted_paths.h"

static bool
follows_partition_key(PlannerInfo *root, const RelOptInfo *rel, const List *order)
{
	Target target = {.root = root, .varno = rel->relid, .entry = root->simple_rte_array[rel->relid]};
	FuncExpr *time = pathkey_time(&target, linitial(order));

	return time != NULL && rel->part_scheme->strategy == PARTITION_STRATEGY_RANGE &&
		   rel->part_scheme->partopfamily[0] == INTEGER_BTREE_FAM_OID &&
		   list_member(rel->partexprs[0], call_id_column(time)) &&
		   (list_length(order) == 1 ||
			(list_length(order) == 2 && lsecond(order) == pathkey_of_id(&target, time, linitial(order))));
}

/* The merge's inputs in the order to read them; NIL unless each is a whole partition with bounds. */
static List *
inputs_in_order(const MergeAppendPath *merge)
{
	const RelOptInfo *rel = merge->path.parent;
	bool descending = (int) pathkey_direction(linitial_node(PathKey, merge->path.pathkeys)) == BTGreaterStrategyNumber;
	List *inputs = NIL;
	int partition = 0;
	ListCell *cell;

	foreach(cell, merge->subpaths)
	{
		Path *input = lfirst(cell);

		while (partition < rel->nparts && rel->part_rels[partition] != input->parent)
			partition++;
		if (partition == rel->nparts || partition == rel->boundinfo->default_index)
			return NIL;
		inputs = descending ? lcons(input, inputs) : lappend(inputs, input);
	}
	return inputs;
}

static Path *
append_in_place_of(PlannerInfo *root, MergeAppendPath *merge)
{
	RelOptInfo *rel = merge->path.parent;
	AppendPath *append;
	List *inputs;

	if (!IS_SIMPLE_REL(rel) || !IS_PARTITIONED_REL(rel) || merge->path.param_info != NULL ||
		!follows_partition_key(root, rel, merge->path.pathkeys))
		return &merge->path;
	inputs = inputs_in_order(merge);
	if (inputs == NIL)
		return &merge->path;

	append = append_like(root, merge, inputs);
	append->path.pathtarget = merge->path.pathtarget;
	return &append->path;
}

/* The input of a path that may stop reading it early; NULL for other paths. */
static Path **
streamed_input(Path *path)
{
	switch (nodeTag(path))
	{
		case T_LimitPath:
			return &((LimitPath *) path)->subpath;
		case T_LockRowsPath:
			return &((LockRowsPath *) path)->subpath;
		case T_ProjectionPath:
			return &((ProjectionPath *) path)->subpath;
		case T_IncrementalSortPath:
			return &((SortPath *) path)->subpath;
		case T_UpperUniquePath:
			return &((UpperUniquePath *) path)->subpath;
		case T_WindowAggPath:
			return &((WindowAggPath *) path)->subpath;
		case T_NestPath:
			return &((JoinPath *) path)->outerjoinpath;
		default:
			return NULL;
	}
}

Path *
ordered_partitions_rewrite(PlannerInfo *root, Path *path)
{
	Path **input = streamed_input(path);
	ListCell *cell;

	check_stack_depth();
	if (IsA(path, MergeAppendPath))
		return append_in_place_of(root, (MergeAppendPath *) path);
	if (input != NULL)
		*input = ordered_partitions_rewrite(root, *input);
	else if (IsA(path, MinMaxAggPath))
		foreach(cell, ((MinMaxAggPath *) path)->mmaggregates)
		{
			MinMaxAggInfo *probe = lfirst(cell);

			probe->path = ordered_partitions_rewrite(probe->subroot, probe->path);
		}
	return path;
}
