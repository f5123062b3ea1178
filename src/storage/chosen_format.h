/*-------------------------------------------------------------------------
 * chosen_format.h
 *	  The format that a call has chosen, as a part of the schema.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_CHOSEN_FORMAT_H
#define SNOWFLAKE_CHOSEN_FORMAT_H

#include "format/format.h"

extern bool chosen_format_read(Format *format);
extern bool chosen_format_user_may_write(void);
extern void chosen_format_lock(void);
extern void chosen_format_write(const Format *format);

#endif
