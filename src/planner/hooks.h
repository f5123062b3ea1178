/*-------------------------------------------------------------------------
 * hooks.h
 *	  Turn conditions on creation time into ranges of IDs.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_HOOKS_H
#define SNOWFLAKE_HOOKS_H

#pragma GCC visibility push(hidden)

extern void planner_init(void);

#pragma GCC visibility pop

#endif
