/*-------------------------------------------------------------------------
 * nextval.h
 *	  What every function that issues IDs or moves the mark checks first.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_NEXTVAL_H
#define SNOWFLAKE_NEXTVAL_H

#pragma GCC visibility push(hidden)

extern void nextval_check_writable(const char *action);

#pragma GCC visibility pop

#endif
