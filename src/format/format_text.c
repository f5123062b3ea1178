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

/*
 * A list of bits means time, node and sequence, in ticks of a millisecond.
 * Sonyflake publishes such a list, and means another order and tick by it.
 * So a list with the bits of such a preset is refused for a new format, if it has
 * the preset's order or goes with its epoch.  Stored IDs can still be decoded by it.
 */
void
check_new_format(const Format *format, const char *layout_text)
{
	const Layout *given = &format->layout;
	const Preset *mistaken = NULL;
	const Preset *preset;
	char clean[PARSE_MAX_LENGTH + 1];

	if (scan_clean_text(layout_text, clean) != NULL || clean[0] == '\0' || is_letter(clean[0]))
		return;
	for (int i = 0; (preset = preset_at(i)) != NULL; i++)
		if (preset->layout.node_last && given->time_bits == preset->layout.time_bits &&
			format->time_shift == preset->layout.node_bits + preset->layout.sequence_bits &&
			(format->epoch == time_from_unix_ms(preset->epoch_ms) ||
			 (mistaken == NULL && given->node_bits == preset->layout.sequence_bits)))
			mistaken = preset;

	if (mistaken != NULL)
		refuse_text("", "layout", layout_text,
					psprintf("A list means time, node and sequence in ticks of 1 ms, but the preset %s, which has these bits, is %s.",
							 mistaken->name, layout_to_text(&mistaken->layout)),
					psprintf("Give '%s' as the layout. If you do mean the list, name its fields: time=%d, node=%d, sequence=%d.",
							 mistaken->name, given->time_bits, given->node_bits, given->sequence_bits));
}
