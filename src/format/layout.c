/*-------------------------------------------------------------------------
 * layout.c
 *	  The limits of a layout, and the 32 bits that a database's record stores.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "format/layout.h"

/* NULL, or a sentence that names the limit which the layout passes. */
const char *
layout_check(const Layout *layout)
{
	int total = layout->time_bits + layout->node_bits + layout->sequence_bits;

	if (layout->time_bits < 1 || layout->time_bits > MAX_TIME_BITS)
		return psprintf("Time takes 1 to %d bits. A list has time, node and sequence, with or without a 1 for the sign.", MAX_TIME_BITS);
	if (layout->node_bits > MAX_PART_BITS)
		return psprintf("The node takes 0 to %d bits.", MAX_PART_BITS);
	if (layout->sequence_bits < 1 || layout->sequence_bits > MAX_PART_BITS)
		return psprintf("The sequence takes 1 to %d bits.", MAX_PART_BITS);
	if (total > MAX_ID_BITS)
		return psprintf("Its fields take %d bits, and a positive bigint has %d besides its sign.", total, MAX_ID_BITS);
	if (layout->tick_ms < 1 || layout->tick_ms > MAX_TICK_MS)
		return "The tick takes whole milliseconds from 1ms to 1s.";
	return NULL;
}

/* Databases store these bits, so their order can never change. */
uint32
layout_to_bits(const Layout *layout)
{
	return (uint32) layout->time_bits << 26 | (uint32) layout->node_bits << 21 |
		   (uint32) layout->node_low_bits << 16 | (uint32) layout->sequence_bits << 11 |
		   (uint32) layout->node_last << 10 | (uint32) layout->tick_ms;
}

/* Returns false if the bits are not those of any layout. */
bool
layout_from_bits(uint32 bits, Layout *layout)
{
	layout->time_bits = (int) (bits >> 26);
	layout->node_bits = (int) (bits >> 21 & 0x1F);
	layout->node_low_bits = (int) (bits >> 16 & 0x1F);
	layout->sequence_bits = (int) (bits >> 11 & 0x1F);
	layout->node_last = (bits >> 10 & 1) != 0;
	layout->tick_ms = (int) (bits & 0x3FF);

	return layout_check(layout) == NULL &&
		   (layout->node_bits > 0 ? layout->node_low_bits < layout->node_bits :
									layout->node_low_bits == 0 && !layout->node_last);
}

/* Equal for two layouts that differ at most in how the node is split. */
uint32
layout_identity(const Layout *layout)
{
	Layout unsplit = *layout;

	unsplit.node_low_bits = 0;
	return layout_to_bits(&unsplit);
}
