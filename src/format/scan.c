/*-------------------------------------------------------------------------
 * scan.c
 *	  Clean typed text before it is read.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "parser/scansup.h"

#include "format/scan.h"

/* Text pasted from a web page or a spreadsheet holds no-break spaces. */
bool
scan_space(const char **at)
{
	if (scanner_isspace(**at))
	{
		(*at)++;
		return true;
	}
	return scan_text(at, "\xc2\xa0") || scan_text(at, "\xe2\x80\xaf");
}

/* Fold case, trim, and make each run of spaces one plain space. */
const char *
scan_clean_text(const char *input, char clean[PARSE_MAX_LENGTH + 1])
{
	char *end = clean;
	bool space_due = false;

	if (strnlen(input, PARSE_MAX_LENGTH + 1) > PARSE_MAX_LENGTH)
		return "It is longer than " CppAsString2(PARSE_MAX_LENGTH) " bytes.";

	while (*input != '\0')
	{
		if (scan_space(&input))
		{
			space_due = end > clean;
			continue;
		}
		if (space_due)
			*end++ = ' ';
		space_due = false;
		*end++ = (char) pg_ascii_tolower((unsigned char) *input++);
	}
	*end = '\0';
	return NULL;
}
