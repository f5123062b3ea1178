/*-------------------------------------------------------------------------
 * planner.h
 *	  Turn conditions on creation time into ranges of IDs.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_PLANNER_H
#define SNOWFLAKE_PLANNER_H

#pragma GCC visibility push(hidden)

extern void planner_init(void);

#pragma GCC visibility pop

#endif
