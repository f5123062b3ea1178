/*-------------------------------------------------------------------------
 * default_partitions.c
 *	  Keep PostgreSQL from pruning a default partition that holds wanted rows.
 *
 * PostgreSQL 14.23 and 15.18, though not 18.6, lose a table's default partition
 * when they combine "key IS NOT NULL" with a list, an OR or a range that stands
 * elsewhere in the condition.  The rewrites add such ranges, and the probe for
 * min() or max() adds the test.  So the test becomes "key >= the lowest bigint",
 * which is pruned rightly.  That is NULL where the test is false, and so is safe
 * under AND and OR.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "partitioning/partdesc.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "planner/comparisons.h"
#include "planner/default_partitions.h"

/* Partitions cannot be opened before they are pruned, so any that has its own counts. */
bool
table_may_have_default_partition(const Target *target)
{
	Relation table;
	PartitionDesc partitions;
	bool found;

	if (target->entry->relkind != RELKIND_PARTITIONED_TABLE)
		return false;

	table = table_open(target->entry->relid, NoLock);
	partitions = RelationGetPartitionDesc(table, true);
	found = OidIsValid(get_default_oid_from_partdesc(partitions));
	for (int i = 0; i < partitions->nparts; i++)
		found = found || !partitions->is_leaf[i];
	table_close(table, NoLock);
	return found;
}

/* What a condition tests for not being NULL, or else NULL.  The planner reads "x = x" as such a test. */
static Node *
tested_value(Node *condition)
{
	const NullTest *test = (const NullTest *) condition;
	const OpExpr *equality = (const OpExpr *) condition;

	if (IsA(condition, NullTest) && test->nulltesttype == IS_NOT_NULL)
		return (Node *) test->arg;
	if (IsA(condition, OpExpr) && get_opcode(equality->opno) == F_INT8EQ &&
		equal(linitial(equality->args), lsecond(equality->args)) && !contain_volatile_functions(condition))
		return linitial(equality->args);
	return NULL;
}

/* The same condition without such tests on a bigint of that table's. */
Node *
default_partitions_protect(PlannerInfo *root, Index varno, Node *condition)
{
	IdRange all = {.id = (Expr *) tested_value(condition)};
	List *parts = NIL;
	ListCell *cell;

	check_stack_depth();
	if (is_andclause(condition) || is_orclause(condition))
	{
		foreach(cell, ((BoolExpr *) condition)->args)
			parts = lappend(parts, default_partitions_protect(root, varno, lfirst(cell)));
		return (Node *) makeBoolExpr(((BoolExpr *) condition)->boolop, parts, -1);
	}
	if (all.id == NULL || getBaseType(exprType((Node *) all.id)) != INT8OID ||
		!bms_is_member((int) varno, pull_varnos(root, (Node *) all.id)))
		return condition;

	all.id = canonicalize_ec_expression(all.id, INT8OID, InvalidOid);
	all.low = (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(PG_INT64_MIN), false, FLOAT8PASSBYVAL);
	return linitial(range_conditions(&all));
}
