/*-------------------------------------------------------------------------
 * planner_compat.h
 *	  The planner's branches on PostgreSQL's version.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_PLANNER_COMPAT_H
#define SNOWFLAKE_PLANNER_COMPAT_H

#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/restrictinfo.h"
#include "utils/fmgroids.h"

#if PG_VERSION_NUM >= 160000
#define existing_pathkeys(root, expression, operator, relids) \
	build_expression_pathkey(root, expression, operator, relids, false)
#define make_restrictinfo_like(root, clause, model) \
	make_restrictinfo(root, clause, (model)->is_pushed_down, (model)->has_clone, (model)->is_clone, \
					  false, (model)->security_level, (model)->required_relids, \
					  (model)->incompatible_relids, (model)->outer_relids)
#else
#define existing_pathkeys(root, expression, operator, relids) \
	build_expression_pathkey(root, expression, NULL, operator, relids, false)
#define make_restrictinfo_like(root, clause, model) \
	make_restrictinfo(root, clause, (model)->is_pushed_down, (model)->outerjoin_delayed, \
					  false, (model)->security_level, (model)->required_relids, \
					  (model)->outer_relids, (model)->nullable_relids)
#endif

/* AT LOCAL. */
#if PG_VERSION_NUM < 170000
#define F_TIMEZONE_TIMESTAMPTZ InvalidOid
#endif

#if PG_VERSION_NUM >= 180000
#define pathkey_direction(key) ((key)->pk_cmptype)

/* The members of a class, with at least those of these child tables. */
static inline List *
class_members(EquivalenceClass *class, Relids children)
{
	EquivalenceMemberIterator iterator;
	EquivalenceMember *member;
	List *members = NIL;

	setup_eclass_member_iterator(&iterator, class, children);
	while ((member = eclass_member_iterator_next(&iterator)) != NULL)
		members = lappend(members, member);
	return members;
}
#else
#define pathkey_direction(key) ((key)->pk_strategy)
#define class_members(class, children) ((class)->ec_members)
#endif

/* The hook for the planner's first look at a table.  From 19 on it sees subqueries, functions and the like too. */
#if PG_VERSION_NUM >= 190000
#define new_relation_hook build_simple_rel_hook
#define NEW_RELATION_PARAMETERS PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry
#define NEW_RELATION_ARGUMENTS root, rel, entry

#define append_like(root, merge, inputs) \
	create_append_path(root, (merge)->path.parent, \
					   (AppendPathInput){.subpaths = (inputs), .child_append_relid_sets = (merge)->child_append_relid_sets}, \
					   (merge)->path.pathkeys, NULL, 0, false, (merge)->path.rows)
#define UpperUniquePath UniquePath
#define T_UpperUniquePath T_UniquePath
#else
#define new_relation_hook get_relation_info_hook
#define NEW_RELATION_PARAMETERS PlannerInfo *root, Oid relid, bool inherited, RelOptInfo *rel
#define NEW_RELATION_ARGUMENTS root, relid, inherited, rel

#define append_like(root, merge, inputs) \
	create_append_path(root, (merge)->path.parent, inputs, NIL, (merge)->path.pathkeys, NULL, 0, false, (merge)->path.rows)
#endif

#endif
