/*-------------------------------------------------------------------------
 * settings.h
 *	  The settings, and the format and node that they put in force.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_SETTINGS_H
#define SNOWFLAKE_SETTINGS_H

#include "format/format.h"

#pragma GCC visibility push(hidden)

#define NODE_UNSET (-1)
#define DRIFT_UNLIMITED (-1)

extern int settings_max_wait;  /* ms */
extern int settings_max_drift; /* ms */
extern bool settings_enable_id_ranges;

/* Grows when this backend may have changed its format or node; for caches. */
extern uint64 settings_changes;

extern void settings_define(void);
extern void settings_check_allowed(void);
extern Format settings_format(const Format *recorded);
extern int settings_node_or_unset(const Format *format);
extern int settings_node(const Format *format);

#pragma GCC visibility pop

#endif
