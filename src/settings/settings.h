/*-------------------------------------------------------------------------
 * settings.h
 *	  The settings that are plain numbers and switches.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_SETTINGS_H
#define SNOWFLAKE_SETTINGS_H

#pragma GCC visibility push(hidden)

#define DRIFT_UNLIMITED (-1)

extern int settings_max_wait;  /* ms */
extern int settings_max_drift; /* ms */
extern bool settings_enable_id_ranges;

/* Grows when this backend may have changed its format or node; for caches. */
extern uint64 settings_changes;

extern void settings_define(void);

#pragma GCC visibility pop

#endif
