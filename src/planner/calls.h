/*-------------------------------------------------------------------------
 * calls.h
 *	  Build calls that the planner may use in place of the user's own.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_CALLS_H
#define SNOWFLAKE_CALLS_H

#include "nodes/primnodes.h"

#pragma GCC visibility push(hidden)

extern bool support_may_execute(Oid function);
extern Expr *support_make_call(Oid sibling, const char *name, List *arguments);

#pragma GCC visibility pop

#endif
