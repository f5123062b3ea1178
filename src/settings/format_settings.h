/*-------------------------------------------------------------------------
 * format_settings.h
 *	  snowflake.epoch and snowflake.layout, and the format that they ask for.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_FORMAT_SETTINGS_H
#define SNOWFLAKE_FORMAT_SETTINGS_H

#include "format/format.h"

extern void format_settings_define(void);
extern bool format_settings_are_private(void);
extern bool format_settings_are_shared(void);
extern Format format_settings_choose(const char *epoch, const char *layout);
extern Format format_settings_apply(const Format *recorded);

#endif
