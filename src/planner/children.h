/*-------------------------------------------------------------------------
 * children.h
 *	  Fit a parent's conditions to each partition, child table or arm of a UNION ALL.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_CHILDREN_H
#define SNOWFLAKE_CHILDREN_H

#include "planner/calls.h"

#pragma GCC visibility push(hidden)

extern List *children_append_spare(List *clauses, const Target *parent, List *originals);
extern void children_mark_conditions(const Target *child);
extern void children_unmark_conditions(const RelOptInfo *parent);

#pragma GCC visibility pop

#endif
