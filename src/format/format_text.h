/*-------------------------------------------------------------------------
 * format_text.h
 *	  Epochs and layouts as people type them.
 *
 * parse_epoch() and parse_layout() do not throw, so that a setting's check hook
 * can use them.  They return NULL, or a sentence that names what is wrong with the text.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_FORMAT_TEXT_H
#define SNOWFLAKE_FORMAT_TEXT_H

#include "format/format.h"
#include "format/presets.h"
#include "format/scan.h"

#define EPOCH_HINT "Use a preset (" PRESET_NAMES "), Unix milliseconds, or a date such as 2015-01-01 00:00+00."
#define LAYOUT_HINT "Use a preset, TIME/NODE/SEQUENCE in bits such as 41/10/12, or the named form such as time=39, sequence=8, node=16, tick=10ms."

extern const char *parse_epoch(const char *input, TimestampTz *epoch, Layout *implied);
extern const char *parse_layout(const char *input, Layout *layout, bool *given);
extern Format parse_format(const char *epoch_text, const char *layout_text,
						   const char *origin, bool *layout_given);
extern void check_new_format(const Format *format, const char *layout_text);

#endif
