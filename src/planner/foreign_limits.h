/*-------------------------------------------------------------------------
 * foreign_limits.h
 *	  Send ranges of IDs to a foreign table's server.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_FOREIGN_LIMITS_H
#define SNOWFLAKE_FOREIGN_LIMITS_H

#include "planner/calls.h"

#pragma GCC visibility push(hidden)

extern List *foreign_limits_as_parameters(const Target *target, List *clauses);

#pragma GCC visibility pop

#endif
