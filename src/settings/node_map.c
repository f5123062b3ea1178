/*-------------------------------------------------------------------------
 * node_map.c
 *	  Find a server's entry in a node map.
 *
 * The most specific entry wins: one with a port, then one with a host alone,
 * then the longest prefix.  Between equals, the host's whole name comes before
 * its first label.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "format/scan.h"
#include "settings/node_map.h"

#define NO_MATCH (-1)

/* Whether the name is the pattern's prefix and then digits, to its end or a dot. */
static bool
has_ordinal(const char *host, const MapEntry *entry, int64 *ordinal)
{
	const char *at = host + entry->host_length;

	if (!scan_number(&at, ordinal))
		return false;
	return *at == '\0' || at == strchr(host, '.');
}

/* How well an entry fits; higher is more specific. */
static int
specificity(const MapEntry *entry, const char *host, int port, int64 *ordinal)
{
	const char *rest;
	int rank = entry->port == ANY_PORT ? 1 : 2;

	*ordinal = 0;
	if (pg_strncasecmp(host, entry->host, entry->host_length) != 0)
		return NO_MATCH;
	if (entry->is_pattern)
		return has_ordinal(host, entry, ordinal) ? entry->host_length : NO_MATCH;

	rest = host + entry->host_length;
	if ((*rest != '\0' && rest != strchr(host, '.')) || (entry->port != ANY_PORT && entry->port != port))
		return NO_MATCH;
	return rank * (MAX_HOST_LENGTH + 1) + entry->host_length;
}

/* The node may lie past the end of its entry's range. */
MapMatch
node_map_match(const NodeMap *map, const char *host, int port)
{
	MapMatch match = {.listed = false};
	int best = NO_MATCH;

	for (int i = 0; i < map->count; i++)
	{
		const MapEntry *entry = &map->entries[i];
		int64 ordinal;
		int fit = specificity(entry, host, port, &ordinal);

		if (fit <= best)
			continue;
		best = fit;
		match = (MapMatch){.listed = true,
						   .node = entry->node + ordinal,
						   .first_node = entry->node,
						   .last_node = i + 1 < map->count ? entry[1].node - 1 : MAX_MAP_NODE,
						   .by_pattern = entry->is_pattern};
	}
	return match;
}

/* A node to suggest: the lowest from 1 on that no entry can give. */
int64
node_map_spare(const NodeMap *map)
{
	int64 spare = 1;

	for (int i = 0; i < map->count && map->entries[i].node <= spare; i++)
	{
		if (!map->entries[i].is_pattern)
			spare = (int64) map->entries[i].node + 1;
		else if (i + 1 < map->count)
			spare = map->entries[i + 1].node;
		else
			return NO_SPARE_NODE;
	}
	return spare;
}
