/*-------------------------------------------------------------------------
 * format_text.c
 *	  Turn epoch and layout text into a format.
 *
 * Clean the text, try the presets, and leave the rest to epoch_text.c and
 * layout_text.c.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "format/epoch_text.h"
#include "format/format_text.h"
#include "format/layout_text.h"

static const Layout default_layout = {41, 10, 0, 12, false, 1};

/* Also gives the layout that goes with this epoch when none is named. */
const char *
parse_epoch(const char *input, TimestampTz *epoch, Layout *implied)
{
	char clean[PARSE_MAX_LENGTH + 1];
	const char *fault = scan_clean_text(input, clean);
	const Preset *preset;

	if (fault != NULL)
		return fault;

	preset = preset_find(clean);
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
	const char *fault = scan_clean_text(input, clean);
	const Preset *preset;

	*given = fault != NULL || clean[0] != '\0';
	if (fault != NULL || !*given)
		return fault;

	preset = preset_find(clean);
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
