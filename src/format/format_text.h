/*-------------------------------------------------------------------------
 * format_text.h
 *	  Epochs and layouts as people type them.
 *
 * The parsers do not throw, so that a setting's check hook can use them.  They
 * return NULL, or a sentence that names what is wrong with the text.
 *-------------------------------------------------------------------------
 */
#ifndef SNOWFLAKE_FORMAT_TEXT_H
#define SNOWFLAKE_FORMAT_TEXT_H

#include "format/format.h"

#pragma GCC visibility push(hidden)

/* The longest epoch or layout text, in bytes. */
#define PARSE_MAX_LENGTH 256

#define EPOCH_HINT "Use a preset (twitter, discord, idgen, pgedge, instagram, sonyflake, mastodon), Unix milliseconds, or a date such as 2015-01-01 00:00+00."
#define LAYOUT_HINT "Use a preset, TIME/NODE/SEQUENCE in bits such as 41/10/12, or the named form such as time=39, sequence=8, node=16, tick=10ms."

/* parse.c */
extern const char *parse_epoch(const char *input, TimestampTz *epoch, Layout *implied);
extern const char *parse_layout(const char *input, Layout *layout, bool *given);
extern Format parse_format(const char *epoch_text, const char *layout_text,
						   const char *origin, bool *layout_given);

/* epoch.c and layout.c take text that is trimmed and in lower case. */
extern const char *epoch_from_text(const char *input, TimestampTz *epoch);
extern const char *layout_from_text(const char *input, Layout *layout);
extern char *layout_to_text(const Layout *layout);
extern uint32 layout_to_bits(const Layout *layout);
extern uint32 layout_identity(const Layout *layout);
extern bool layout_from_bits(uint32 bits, Layout *layout);

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool
is_letter(char c)
{
	return c >= 'a' && c <= 'z';
}

/* Move past the given text if it comes next. */
static inline bool
scan_text(const char **at, const char *input)
{
	size_t length = strlen(input);

	if (strncmp(*at, input, length) != 0)
		return false;
	*at += length;
	return true;
}

/* Move past a run of digits and return its length.  Huge values stop growing. */
static inline int
scan_digits(const char **at, int *value)
{
	int count = 0;

	for (*value = 0; is_digit(**at); (*at)++, count++)
		if (*value < 100000000)
			*value = *value * 10 + (**at - '0');
	return count;
}

#pragma GCC visibility pop

#endif
