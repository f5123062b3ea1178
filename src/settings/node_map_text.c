/*-------------------------------------------------------------------------
 * node_map_text.c
 *	  Read a node map as people type it.
 *
 * 	map    entry, entry, ...
 * 	entry  HOST = NODE, HOST:PORT = NODE or PREFIX* = NODE
 *
 * Spaces may stand between any two parts, and a spare comma does no harm.  Nothing
 * here throws for bad text, so that the setting's check hook can use it.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "format/scan.h"
#include "settings/node_map_text.h"

#define MAX_MAP_LENGTH 1000000
#define MAX_PORT 65535

static void
skip_spaces(const char **at)
{
	while (scan_space(at))
		;
}

/* Move past a sign, if it comes next, and the spaces after it. */
static bool
scan_sign(const char **at, const char *sign)
{
	bool found = scan_text(at, sign);

	skip_spaces(at);
	return found;
}

static bool
is_host_character(char c)
{
	return is_digit(c) || is_letter((char) pg_ascii_tolower((unsigned char) c)) ||
		   c == '-' || c == '_' || c == '.';
}

static const char *
read_server(const char **at, MapEntry *entry)
{
	const char *start = *at;
	int64 port = ANY_PORT;

	while (is_host_character(**at))
		(*at)++;
	*entry = (MapEntry){.host = start, .host_length = (int) (*at - start)};
	skip_spaces(at);
	entry->is_pattern = scan_sign(at, "*");

	/* DNS may write a whole name with a dot at its end. */
	if (!entry->is_pattern && entry->host_length > 0 && start[entry->host_length - 1] == '.')
		entry->host_length--;
	if (entry->host_length == 0)
		return "does not start with a host name, which has only letters, digits, hyphens, underscores and dots";
	if (entry->host_length > MAX_HOST_LENGTH)
		return "has a host name of more than " CppAsString2(MAX_HOST_LENGTH) " characters";

	if (entry->is_pattern && **at != '=')
		return "needs \"=\" right after \"*\", since a pattern has no ending and no port";
	if (scan_sign(at, ":") && (!scan_number(at, &port) || port < 1 || port > MAX_PORT))
		return "needs a port from 1 to " CppAsString2(MAX_PORT) " after \":\"";
	entry->port = (int) port;
	skip_spaces(at);
	return NULL;
}

static const char *
read_entry(const char **at, MapEntry *entry)
{
	const char *fault = read_server(at, entry);
	int64 node;

	if (fault != NULL)
		return fault;
	if (!scan_sign(at, "="))
		return "needs \"=\" and a node ID after its host name";
	if (!scan_number(at, &node) || node > MAX_MAP_NODE)
		return "needs a node ID from 0 to 2147483647 after \"=\"";
	entry->node = (int) node;
	skip_spaces(at);
	return **at == ',' || **at == '\0' ? NULL : "needs a comma after its node ID";
}

static int
compare_servers(const void *left, const void *right)
{
	const MapEntry *a = left;
	const MapEntry *b = right;

	if (a->is_pattern != b->is_pattern)
		return a->is_pattern - b->is_pattern;
	if (a->port != b->port)
		return a->port - b->port;
	if (a->host_length != b->host_length)
		return a->host_length - b->host_length;
	return pg_strncasecmp(a->host, b->host, a->host_length);
}

static int
compare_nodes(const void *left, const void *right)
{
	return ((const MapEntry *) left)->node - ((const MapEntry *) right)->node;
}

/* Sort the entries, and return one that equals the next, or NULL. */
static const MapEntry *
find_repeat(NodeMap *map, int (*compare)(const void *, const void *))
{
	qsort(map->entries, map->count, sizeof(MapEntry), compare);
	for (int i = 0; i + 1 < map->count; i++)
		if (compare(&map->entries[i], &map->entries[i + 1]) == 0)
			return &map->entries[i];
	return NULL;
}

static char *
server_text(const MapEntry *entry)
{
	if (entry->port != ANY_PORT)
		return psprintf("%.*s:%d", entry->host_length, entry->host, entry->port);
	return psprintf("%.*s%s", entry->host_length, entry->host, entry->is_pattern ? "*" : "");
}

static const char *
check_repeats(NodeMap *map)
{
	const MapEntry *repeat = find_repeat(map, compare_servers);

	if (repeat != NULL)
		return psprintf("\"%s\" is listed twice.", server_text(repeat));
	repeat = find_repeat(map, compare_nodes);
	if (repeat != NULL)
		return psprintf("\"%s\" and \"%s\" both have node ID %d.",
						server_text(&repeat[0]), server_text(&repeat[1]), repeat->node);
	return NULL;
}

/*
 * Return NULL, or a sentence that names what is wrong.  Blank text is a map
 * with no entries.  The caller frees map->entries either way.
 */
const char *
parse_node_map(const char *input, NodeMap *map)
{
	size_t length = strnlen(input, MAX_MAP_LENGTH + 1);
	const char *at = input;

	/* An entry and its comma take four bytes at least. */
	*map = (NodeMap){.entries = palloc((length / 4 + 2) * sizeof(MapEntry))};
	if (length > MAX_MAP_LENGTH)
		return "It is longer than " CppAsString2(MAX_MAP_LENGTH) " bytes.";

	skip_spaces(&at);
	if (*at == '\0')
		return NULL;

	while (*at != '\0')
	{
		MapEntry *entry = &map->entries[map->count];
		const char *fault;

		if (scan_sign(&at, ","))
			continue;
		fault = read_entry(&at, entry);
		map->count++;
		if (fault != NULL && entry->host_length > 0)
			return psprintf("Entry %d (%.*s) %s.", map->count, Min(entry->host_length, NAMEDATALEN), entry->host, fault);
		if (fault != NULL)
			return psprintf("Entry %d %s.", map->count, fault);
	}
	return map->count == 0 ? "It has commas, but no entry." : check_repeats(map);
}
