/*-------------------------------------------------------------------------
 * layout_text.c
 *	  Read and write layouts as text.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "format/layout_text.h"
#include "format/scan.h"

#define NOT_A_LAYOUT "It is not a preset, a list of bits from the highest down, such as 41/10/12 or 1/41/5/5/12, or a list of named fields."

/* A sign, time, the node's two parts, and the sequence. */
#define MAX_FIELDS 5

/* Like scan_text(), with free spaces on both sides. */
static bool
scan_token(const char **at, const char *token)
{
	bool found;

	scan_text(at, " ");
	found = scan_text(at, token);
	scan_text(at, " ");
	return found;
}

static bool
scan_bits(const char **at, int *bits)
{
	if (scan_digits(at, bits) == 0)
		return false;
	*bits = Min(*bits, MAX_ID_BITS + 2);
	if (!scan_token(at, "bits"))
		scan_token(at, "bit");
	return true;
}

static bool
scan_node(const char **at, Layout *layout)
{
	if (!scan_bits(at, &layout->node_bits))
		return false;
	if (!scan_token(at, "+"))
		return true;
	if (layout->node_bits == 0 || !scan_bits(at, &layout->node_low_bits))
		return false;
	layout->node_bits += layout->node_low_bits;
	return layout->node_low_bits > 0;
}

/* A tick that is too long, or no whole number of milliseconds, reads as 0. */
static bool
scan_tick(const char **at, int *tick_ms)
{
	int whole;
	int64 ms;
	int64 thousandths = 0;
	bool exact = true;

	if (scan_digits(at, &whole) == 0)
		return false;
	if (scan_text(at, "."))
		for (int64 unit = 100; is_digit(**at); (*at)++, unit /= 10)
		{
			thousandths += unit * (**at - '0');
			exact &= unit > 0 || **at == '0';
		}

	if (scan_token(at, "millisecond") || scan_token(at, "msec") || scan_token(at, "ms"))
		ms = thousandths == 0 ? whole : 0;
	else if (scan_token(at, "second") || scan_token(at, "sec") || scan_token(at, "s"))
		ms = whole * INT64CONST(1000) + thousandths;
	else
		return false;

	/* A plural, unless the next field is "sequence". */
	if (**at == 's' && !is_letter((*at)[1]))
		(*at)++;
	*tick_ms = exact && ms <= MAX_TICK_MS ? (int) ms : 0;
	return true;
}

static bool
scan_name(const char **at, const char *name)
{
	const char *ahead = *at;

	if (!scan_token(&ahead, name) || !(scan_token(&ahead, "=") || scan_token(&ahead, ":")))
		return false;
	*at = ahead;
	return true;
}

static const char *
scan_named_form(const char *at, Layout *layout)
{
	int times = 0;
	int nodes = 0;
	int sequences = 0;
	int ticks = 0;

	while (*at != '\0')
	{
		bool ok = false;

		if (scan_name(&at, "time"))
		{
			times++;
			ok = scan_bits(&at, &layout->time_bits);
		}
		else if (scan_name(&at, "node"))
		{
			nodes++;
			layout->node_last = sequences > 0;
			ok = scan_node(&at, layout);
		}
		else if (scan_name(&at, "sequence") || scan_name(&at, "seq"))
		{
			sequences++;
			ok = scan_bits(&at, &layout->sequence_bits);
		}
		else if (scan_name(&at, "tick"))
		{
			ticks++;
			if (!scan_tick(&at, &layout->tick_ms))
				return "The tick needs a number and a unit, ms or s.";
			ok = true;
		}
		if (!ok)
			return NOT_A_LAYOUT;
		at += strspn(at, " ,;");
	}

	if (times != 1 || nodes != 1 || sequences != 1 || ticks > 1)
		return "It must name time, node and sequence once each, and tick at most once.";
	return NULL;
}

/*
 * Owners publish their layouts with or without the sign, and with the node in
 * one field or two.  A 1 at the end may be a sign too, so it is not guessed at.
 * One kind of separator stands between all fields, and bars may frame them too.
 */
static const char *
scan_list_form(const char *at, Layout *layout, bool *has_sign)
{
	const char *first = strpbrk(at, "/-,|:;");
	const char separator[] = {*(first != NULL ? first : "+"), '\0'};
	bool framed = scan_token(&at, "|");
	Layout fields[MAX_FIELDS] = {0};
	const Layout *field = fields;
	int count = 0;

	do
		if (count == MAX_FIELDS ||
			!(first != NULL ? scan_node(&at, &fields[count++]) : scan_bits(&at, &fields[count++].node_bits)))
			return NOT_A_LAYOUT;
	while (scan_token(&at, separator) && !(framed && *at == '\0'));

	*has_sign = count > 3 && field[0].node_bits == 1;
	field += *has_sign;
	count -= *has_sign;
	if (*at != '\0' || count < 3 || count > 4 || field[0].node_low_bits > 0 || field[count - 1].node_low_bits > 0)
		return NOT_A_LAYOUT;

	layout->time_bits = field[0].node_bits;
	layout->node_bits = field[1].node_bits;
	layout->node_low_bits = field[1].node_low_bits;
	layout->sequence_bits = field[count - 1].node_bits;
	if (count == 3)
		return NULL;

	if (field[1].node_bits == 0 || field[2].node_bits == 0 || field[1].node_low_bits + field[2].node_low_bits > 0 ||
		layout->sequence_bits == 1)
		return NOT_A_LAYOUT;
	layout->node_low_bits = field[2].node_bits;
	layout->node_bits += layout->node_low_bits;
	return NULL;
}

const char *
layout_from_text(const char *input, Layout *layout)
{
	Layout read = {.tick_ms = 1};
	bool has_sign = false;
	const char *fault = is_letter(*input) ? scan_named_form(input, &read) : scan_list_form(input, &read, &has_sign);

	/* Those who count all 64 bits count the sign as time. */
	if (!has_sign && read.time_bits + read.node_bits + read.sequence_bits == MAX_ID_BITS + 1)
		read.time_bits--;

	/* A node of no bits has no place, so both orders are one layout. */
	if (read.node_bits == 0)
		read.node_last = false;

	*layout = read;
	return fault != NULL ? fault : layout_check(&read);
}

/* The shortest text that layout_from_text() reads back as this layout. */
char *
layout_to_text(const Layout *layout)
{
	int low = layout->node_low_bits;
	char *node = low > 0 ? psprintf("%d+%d", layout->node_bits - low, low) :
						   psprintf("%d", layout->node_bits);

	if (layout->node_last)
		return psprintf("time=%d, sequence=%d, node=%s, tick=%dms",
						layout->time_bits, layout->sequence_bits, node, layout->tick_ms);
	if (layout->tick_ms != 1)
		return psprintf("time=%d, node=%s, sequence=%d, tick=%dms",
						layout->time_bits, node, layout->sequence_bits, layout->tick_ms);
	return psprintf("%d/%s/%d", layout->time_bits, node, layout->sequence_bits);
}
