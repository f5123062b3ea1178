/*-------------------------------------------------------------------------
 * join_ranges.c
 *	  Let a join on time look up ranges of IDs.
 *
 * The join's own conditions stay as they are, since the other table's index, a
 * hash join or the estimates may need them.  The ranges that they imply are only
 * shown to the code that makes index paths and prunes partitions.  That is always
 * safe, and leaves every plan that there would be without it.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"

#include "planner/planner_compat.h"
#include "planner/id_ranges.h"
#include "planner/join_ranges.h"

/* Equal dates can be hashed, and the planner cannot tell how much of the table one date or year is. */
static bool
is_worth_a_lookup(const IdRange *range)
{
	return range_needs_other_tables(range) && (range->exact || range->equated == NULL);
}

/* Conditions on the ID that follow from one on time. */
static List *
implied_by(const Target *target, Node *clause)
{
	IdRange range;
	List *arms = NIL;
	bool any = false;
	ListCell *arm;
	ListCell *part;

	check_stack_depth();
	if (id_range_of(target, clause, &range))
		return is_worth_a_lookup(&range) ? range_conditions(&range) : NIL;
	if (!is_orclause(clause) || contain_volatile_functions(clause) || contain_subplans(clause))
		return NIL;

	foreach(arm, ((BoolExpr *) clause)->args)
	{
		List *parts = NIL;

		foreach(part, make_ands_implicit(lfirst(arm)))
		{
			List *implied = implied_by(target, lfirst(part));

			any = any || implied != NIL;
			parts = implied != NIL ? list_concat(parts, implied) : lappend(parts, lfirst(part));
		}
		arms = lappend(arms, make_ands_explicit(parts));
	}
	return any ? list_make1(make_orclause(arms)) : NIL;
}

/* Each has its original's place among outer joins and security levels. */
static List *
implied_restrictions(const Target *target, const List *originals)
{
	List *result = NIL;
	ListCell *cell;
	ListCell *implied;

	foreach(cell, originals)
	{
		RestrictInfo *original = lfirst(cell);

		foreach(implied, implied_by(target, (Node *) original->clause))
			result = lappend(result, make_restrictinfo_like(target->root, lfirst(implied), original));
	}
	return result;
}

/* The planner keeps joins on equality in classes, and hands out those of one class at a time. */
typedef struct ClassSearch
{
	const Target *target;
	List *seen;
} ClassSearch;

static bool
is_new_time(PlannerInfo *root, RelOptInfo *rel, EquivalenceClass *class, EquivalenceMember *member, void *argument)
{
	ClassSearch *search = argument;

	if (list_member_ptr(search->seen, class) || !call_is_time(search->target, (Node *) member->em_expr))
		return false;
	search->seen = lappend(search->seen, class);
	return true;
}

static List *
join_conditions(const Target *target, RelOptInfo *rel)
{
	ClassSearch search = {.target = target, .seen = NIL};
	List *conditions = NIL;
	ListCell *cell;

	while (rel->has_eclass_joins)
	{
		List *equalities = generate_implied_equalities_for_column(target->root, rel, is_new_time, &search, rel->lateral_referencers);

		if (equalities == NIL)
			break;
		conditions = list_concat(conditions, equalities);
	}
	foreach(cell, rel->joininfo)
		if (join_clause_is_movable_to(lfirst(cell), rel))
			conditions = lappend(conditions, lfirst(cell));
	return conditions;
}

void
join_ranges_add_paths(const Target *target, RelOptInfo *rel)
{
	List *joininfo = rel->joininfo;
	List *ranges = implied_restrictions(target, join_conditions(target, rel));
	ListCell *cell;

	if (ranges == NIL)
		return;

	/* Have the rows of each lookup estimated before the ranges could be counted as well. */
	foreach(cell, ranges)
		get_baserel_parampathinfo(target->root, rel,
								  bms_union(bms_difference(lfirst_node(RestrictInfo, cell)->clause_relids, rel->relids),
											rel->lateral_relids));

	rel->joininfo = list_concat_copy(joininfo, ranges);
	create_index_paths(target->root, rel);
	rel->joininfo = joininfo;
}

/*
 * A partitioned table uses these conditions for pruning alone: its partitions
 * check their own.  Memoize counts them too, but ours have no hash operator,
 * which rules it out.
 */
void
join_ranges_prune_partitions(const Target *target, const RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->ppilist)
	{
		ParamPathInfo *lookup = lfirst(cell);

		lookup->ppi_clauses = list_concat_copy(lookup->ppi_clauses, implied_restrictions(target, lookup->ppi_clauses));
	}
}
