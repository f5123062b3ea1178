/*-------------------------------------------------------------------------
 * hooks.h
 *	  Where the planner calls the rewrites.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_HOOKS_H
#define SNOWFLAKE_HOOKS_H

#pragma GCC visibility push(hidden)

extern void planner_install_hooks(void);

#pragma GCC visibility pop

#endif
