/*-------------------------------------------------------------------------
 * format_text.c
 *	  Turn epoch and layout text into a format.
 *
 * Clean the text, try the presets, and leave the rest to epoch.c and layout.c.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "parser/scansup.h"

#include "format/format_text.h"

typedef struct Preset
{
	const char *name;
	int64 epoch_ms;
	Layout layout;
} Preset;

/* A layout is time, node, low part of the node, sequence, node last, tick. */
static const Preset presets[] = {
	{"twitter", INT64CONST(1288834974657), {41, 10, 5, 12, false, 1}},
	{"discord", INT64CONST(1420070400000), {41, 10, 5, 12, false, 1}},
	{"idgen", INT64CONST(1420070400000), {41, 10, 0, 12, false, 1}},
	{"pgedge", INT64CONST(1672531200000), {41, 10, 0, 12, false, 1}},
	{"instagram", INT64CONST(1314220021721), {40, 13, 0, 10, false, 1}},
	{"sonyflake", INT64CONST(1409529600000), {39, 16, 0, 8, true, 10}},
	{"mastodon", 0, {47, 0, 0, 16, false, 1}},
};

static const Layout default_layout = {41, 10, 0, 12, false, 1};

static const Preset *
find_preset(const char *name)
{
	for (size_t i = 0; i < lengthof(presets); i++)
		if (strcmp(name, presets[i].name) == 0)
			return &presets[i];
	return NULL;
}

/* Text pasted from a web page or a spreadsheet holds no-break spaces. */
static bool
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
static const char *
clean_text(const char *input, char clean[PARSE_MAX_LENGTH + 1])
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

/* Also gives the layout that goes with this epoch when none is named. */
const char *
parse_epoch(const char *input, TimestampTz *epoch, Layout *implied)
{
	char clean[PARSE_MAX_LENGTH + 1];
	const char *fault = clean_text(input, clean);
	const Preset *preset;

	if (fault != NULL)
		return fault;

	preset = find_preset(clean);
	*implied = preset != NULL ? preset->layout : default_layout;
	if (preset == NULL)
		return epoch_from_text(clean, epoch);
	*epoch = time_from_unix_ms(preset->epoch_ms);
	return NULL;
}

/* Empty text is not a fault: it leaves *layout alone and clears *given. */
const char *
parse_layout(const char *input, Layout *layout, bool *given)
{
	char clean[PARSE_MAX_LENGTH + 1];
	const char *fault = clean_text(input, clean);
	const Preset *preset;

	*given = fault != NULL || clean[0] != '\0';
	if (fault != NULL || !*given)
		return fault;

	preset = find_preset(clean);
	if (preset == NULL)
		return layout_from_text(clean, layout);
	*layout = preset->layout;
	return NULL;
}

static void
refuse_text(const char *origin, const char *what, const char *input,
			const char *fault, const char *hint)
{
	ereport(ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 strlen(input) > PARSE_MAX_LENGTH ?
				 errmsg("invalid %s%s", origin, what) :
				 errmsg("invalid %s%s \"%s\"", origin, what, input),
			 errdetail("%s", fault),
			 errhint("%s", hint)));
}

/* Parse both texts or throw.  Messages put origin before "epoch" and "layout". */
Format
parse_format(const char *epoch_text, const char *layout_text,
			 const char *origin, bool *layout_given)
{
	TimestampTz epoch = 0;
	Layout layout = default_layout;
	const char *fault;

	fault = parse_epoch(epoch_text, &epoch, &layout);
	if (fault != NULL)
		refuse_text(origin, "epoch", epoch_text, fault, EPOCH_HINT);

	fault = parse_layout(layout_text, &layout, layout_given);
	if (fault != NULL)
		refuse_text(origin, "layout", layout_text, fault, LAYOUT_HINT);

	return format_make(epoch, &layout);
}
