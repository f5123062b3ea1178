/*-------------------------------------------------------------------------
 * id_ranges.h
 *	  Turn conditions on creation time into ranges of IDs.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_ID_RANGES_H
#define SNOWFLAKE_ID_RANGES_H

#include "nodes/pathnodes.h"

#pragma GCC visibility push(hidden)

extern void id_ranges_rewrite(PlannerInfo *root, Index varno, Oid relid);

#pragma GCC visibility pop

#endif
