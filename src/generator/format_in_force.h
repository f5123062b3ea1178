/*-------------------------------------------------------------------------
 * format_in_force.h
 *	  The format in force: the database's record, or else the settings'.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_FORMAT_IN_FORCE_H
#define SNOWFLAKE_FORMAT_IN_FORCE_H

#include "storage/record.h"

extern Format format_in_force(const Record *record);
extern __attribute__((noreturn)) void format_in_force_refuse_contested(const Record *record);
extern void format_in_force_check_shared(const Format *format);
extern void format_in_force_check_recordable(const Record *record);
extern void format_in_force_report_mended(const Record *old, const Format *format);
extern void format_in_force_forget(bool with_copy);

#endif
