/*-------------------------------------------------------------------------
 * calls.h
 *	  Recognise this extension's calls, and build those that rewrites are made of.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_CALLS_H
#define SNOWFLAKE_CALLS_H

#include "nodes/primnodes.h"

#pragma GCC visibility push(hidden)

extern bool call_is_time_of_column(Node *node);
extern Var *call_id_column(const FuncExpr *call);
extern bool call_is_allowed(Oid function);
extern Expr *call_make(Oid sibling, const char *name, List *arguments);

#pragma GCC visibility pop

#endif
