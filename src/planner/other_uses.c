/*-------------------------------------------------------------------------
 * other_uses.c
 *	  Whether anything else can make use of what a rewrite would take away.
 *
 * No rewrite may cost a plan an index, a hash join or an excluded table.  Indexes,
 * partition keys and exclusion only work with the IMMUTABLE call, which names its
 * format.  Equalities and orderings work with either.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "optimizer/restrictinfo.h"
#include "partitioning/partdesc.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "planner/other_uses.h"

/* TimescaleDB hides a table's children from the planner at first, so the catalog is asked too. */
bool
table_is_parent(const Target *target)
{
	AppendRelInfo **links = target->root->append_rel_array;
	bool is_own_child = links != NULL && links[target->varno] != NULL &&
						links[target->varno]->parent_reloid == target->entry->relid;

	return target->entry->inh || (!is_own_child && has_subclass(target->entry->relid));
}

/* The calls that name their format, as the catalogs would have them. */
static List *
stored_forms(const Target *target, Node *expression)
{
	List *forms = NIL;
	ListCell *cell;

	foreach(cell, call_find_times(target, expression))
	{
		FuncExpr *call = copyObject(lfirst_node(FuncExpr, cell));
		Var *column = call_id_column(call);

		*column = *makeVar(1, column->varattno, column->vartype, column->vartypmod, column->varcollid, 0);
		if (call_names_format(call))
			forms = lappend(forms, call);
	}
	return forms;
}

bool
any_names_format(const Target *target, Node *expression)
{
	return stored_forms(target, expression) != NIL;
}

static bool
contains_any(Node *node, List *wanted)
{
	if (node == NULL)
		return false;
	return list_member(wanted, node) || expression_tree_walker(node, contains_any, wanted);
}

/* Whether an index or the partition key works with a time in this expression. */
bool
table_uses_times(const Target *target, Node *expression)
{
	List *calls = stored_forms(target, expression);
	Relation table;
	bool used;
	ListCell *cell;

	if (calls == NIL)
		return false;

	table = table_open(target->entry->relid, NoLock);
	used = table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE &&
		   contains_any((Node *) RelationGetPartitionKey(table)->partexprs, calls);
	foreach(cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		used = used || contains_any((Node *) RelationGetIndexExpressions(index), calls) ||
			   contains_any((Node *) RelationGetIndexPredicate(index), calls);
		index_close(index, AccessShareLock);
	}
	table_close(table, NoLock);
	return used;
}

/* Such a CHECK may exclude the table only together with other conditions, which are not at hand. */
static bool
has_check_with_or(const Target *target, List *calls)
{
	Relation table = table_open(target->entry->relid, NoLock);
	const TupleConstr *constraints = RelationGetDescr(table)->constr;
	bool found = false;
	ListCell *cell;

	for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
		foreach(cell, make_ands_implicit((Expr *) eval_const_expressions(NULL, stringToNode(constraints->check[i].ccbin))))
			found = found || (is_orclause(lfirst(cell)) && contains_any(lfirst(cell), calls));
	table_close(table, NoLock);
	return found;
}

/* The table's own RelOptInfo is not complete yet, so the planner is asked about a stand-in. */
bool
table_may_be_excluded_by(const Target *target, List *conditions)
{
	PlannerInfo *root = target->root;
	RelOptInfo *rel = makeNode(RelOptInfo);
	bool is_child = root->append_rel_array != NULL && root->append_rel_array[target->varno] != NULL;
	ListCell *cell;

	if ((is_child || constraint_exclusion == CONSTRAINT_EXCLUSION_ON) &&
		has_check_with_or(target, stored_forms(target, (Node *) conditions)))
		return true;

	rel->relid = target->varno;
	rel->reloptkind = is_child ? RELOPT_OTHER_MEMBER_REL : RELOPT_BASEREL;
	foreach(cell, conditions)
		rel->baserestrictinfo = lappend(rel->baserestrictinfo, make_simple_restrictinfo(root, lfirst(cell)));
	return relation_excluded_by_constraints(root, rel, root->simple_rte_array[target->varno]);
}

/* Children cannot be opened before they are pruned, so only foreign partitions are known not to. */
bool
children_may_use_times(const Target *target, Node *expression)
{
	Relation table;
	PartitionDesc partitions;
	bool used = false;

	if (!any_names_format(target, expression) || !table_is_parent(target))
		return false;
	if (target->entry->relkind != RELKIND_PARTITIONED_TABLE)
		return true;

	table = table_open(target->entry->relid, NoLock);
	partitions = RelationGetPartitionDesc(table, true);
	for (int i = 0; i < partitions->nparts && !used; i++)
		used = get_rel_relkind(partitions->oids[i]) != RELKIND_FOREIGN_TABLE;
	table_close(table, NoLock);
	return used;
}

static bool
equates_with_column(Node *node, Node *expression)
{
	OpExpr *operation = (OpExpr *) node;

	if (node == NULL)
		return false;
	if (IsA(node, OpExpr) && list_length(operation->args) == 2 && list_member(operation->args, expression))
	{
		Node *other = list_nth(operation->args, equal(linitial(operation->args), expression) ? 1 : 0);

		if (contain_var_clause(other) && op_mergejoinable(operation->opno, exprType(other)))
			return true;
	}
	return expression_tree_walker(node, equates_with_column, expression);
}

/* Whether the query sets this equal to some column, which then shares its conditions and its order. */
bool
query_equates(const Target *target, Node *expression)
{
	return equates_with_column((Node *) target->root->parse->jointree, expression);
}

/* Whether this is a key of sorting or grouping, which an equality with a constant makes needless. */
bool
query_orders_by(const Target *target, Node *expression)
{
	ListCell *cell;

	foreach(cell, target->root->processed_tlist)
		if (lfirst_node(TargetEntry, cell)->ressortgroupref != 0 && equal(lfirst_node(TargetEntry, cell)->expr, expression))
			return true;
	return false;
}
