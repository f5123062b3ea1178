/*-------------------------------------------------------------------------
 * sorted_paths.c
 *	  Offer an index on the ID where the query wants rows in order of time.
 *
 * Rows in order of ID are in order of time, and of time and ID.  So the planner
 * is asked for index paths in order of ID, which are then labelled with the order
 * that the query wants.  The label is true, so this is safe for any use: ties,
 * second keys, windows, DISTINCT ON, and arms of a UNION ALL.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_opfamily.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "optimizer/pathnode.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "planner/planner_compat.h"
#include "planner/sorted_paths.h"

/* The table's time that a sort key stands for, or NULL. */
FuncExpr *
pathkey_time(const Target *target, const PathKey *key)
{
	ListCell *cell;

	if (key->pk_opfamily != lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_BTREE_OPFAMILY)->btree_opf)
		return NULL;
	foreach(cell, class_members(key->pk_eclass, bms_make_singleton((int) target->varno)))
		if (call_is_time_in_one_format(target, (Node *) lfirst_node(EquivalenceMember, cell)->em_expr))
			return (FuncExpr *) lfirst_node(EquivalenceMember, cell)->em_expr;
	return NULL;
}

/* The key for that time's ID, in the same direction; NULL if the query has no class for the ID. */
PathKey *
pathkey_of_id(const Target *target, const FuncExpr *time, const PathKey *key)
{
	List *ascending = existing_pathkeys(target->root, copyObject(linitial(time->args)), Int8LessOperator,
										bms_make_singleton((int) target->varno));

	if (ascending == NIL)
		return NULL;
	return make_canonical_pathkey(target->root, linitial_node(PathKey, ascending)->pk_eclass, INTEGER_BTREE_FAM_OID,
								  pathkey_direction(key), key->pk_nulls_first);
}

/* The planner cannot make a class for a child table's column by itself. */
static EquivalenceClass *
scratch_class(const RelOptInfo *rel, const FuncExpr *time)
{
	EquivalenceClass *class = makeNode(EquivalenceClass);
	EquivalenceMember *member = makeNode(EquivalenceMember);

	member->em_expr = canonicalize_ec_expression(copyObject(linitial(time->args)), INT8OID, InvalidOid);
	member->em_relids = rel->relids;
	member->em_datatype = INT8OID;
	class->ec_opfamilies = get_mergejoin_opfamilies(lookup_type_cache(INT8OID, TYPECACHE_EQ_OPR)->eq_opr);
	class->ec_members = list_make1(member);
	class->ec_relids = rel->relids;
	return class;
}

/* The index paths that the table would have if the query wanted this order. */
static List *
index_paths_for(PlannerInfo *root, RelOptInfo *rel, List *order)
{
	List *wanted = root->query_pathkeys;
	List *sorting = root->sort_pathkeys;
	List *paths = rel->pathlist;
	List *partial_paths = rel->partial_pathlist;
	List *result;

	root->query_pathkeys = root->sort_pathkeys = order;
	rel->pathlist = rel->partial_pathlist = NIL;
	create_index_paths(root, rel);
	result = rel->pathlist;

	root->query_pathkeys = wanted;
	root->sort_pathkeys = sorting;
	rel->pathlist = paths;
	rel->partial_pathlist = partial_paths;
	return result;
}

static int
count_common_keys(const List *these, const List *those)
{
	int count = 0;

	while (count < list_length(these) && count < list_length(those) && list_nth(these, count) == list_nth(those, count))
		count++;
	return count;
}

static void
add_paths_for_key(const Target *target, RelOptInfo *rel, int position, PathKey *id)
{
	List *wanted = target->root->query_pathkeys;
	bool id_follows = position + 1 < list_length(wanted) && list_nth(wanted, position + 1) == id;
	List *order = id_follows ? list_delete_nth_cell(list_copy(wanted), position) :
							   lappend(list_truncate(list_copy(wanted), position), id);
	ListCell *cell;

	foreach(cell, index_paths_for(target->root, rel, order))
	{
		Path *path = lfirst(cell);
		int common = count_common_keys(path->pathkeys, order);

		if (common <= position)
			continue;
		path->pathkeys = list_truncate(list_copy(wanted), id_follows ? common + 1 : common);
		add_path(rel, path);
	}
}

void
sorted_paths_add(const Target *target, RelOptInfo *rel)
{
	PlannerInfo *root = target->root;
	ListCell *cell;

	foreach(cell, root->query_pathkeys)
	{
		FuncExpr *time = pathkey_time(target, lfirst(cell));
		EquivalenceClass *scratch;

		if (time == NULL)
			continue;

		/* As the last class, it is only found if the query has none for the ID. */
		scratch = scratch_class(rel, time);
		root->eq_classes = lappend(root->eq_classes, scratch);
		add_paths_for_key(target, rel, foreach_current_index(cell), pathkey_of_id(target, time, lfirst(cell)));
		root->eq_classes = list_delete_ptr(root->eq_classes, scratch);
	}
}
