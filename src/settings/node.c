/*-------------------------------------------------------------------------
 * node.c
 *	  The node that this server's IDs carry.
 *
 * It comes from snowflake.node_map where that is set, and else from
 * snowflake.node_id.  A map that is bad, forbidden or silent about this server
 * never falls back to the node ID, which is what a copy would have inherited.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <limits.h>
#include <unistd.h>

#include "postmaster/postmaster.h"

#include "compat.h"
#include "settings/guarded.h"
#include "settings/node.h"
#include "settings/node_map_text.h"
#include "settings/settings.h"

static bool check_map(char **input, void **extra, GucSource source);

static int node_id = NODE_UNSET;
static GuardedSetting map_setting = {
	.name = "snowflake.node_map",
	.description = "Sets the node of each server by its host name and port, in place of snowflake.node_id.",
	.boot_text = "",
	.context = PGC_SIGHUP,
	.check = check_map,
	.forbidden_hint = "It can be set only in the server's configuration file. Take it off a role or a database with ALTER ... RESET, in a new connection.",
};

/* What the map says of this server.  A long map is read only when it changes. */
typedef struct Place
{
	uint64 settings_changes;
	char host[MAX_HOST_LENGTH + 1];
	bool has_map;
	bool map_is_bad;
	int64 spare_node; /* for the hint */
	MapMatch match;
} Place;

static void
assign_node_id(int value, void *extra)
{
	settings_changes++;
}

/* NULL, or what is wrong with the text. */
static const char *
map_fault(const char *input)
{
	NodeMap map;
	const char *fault = parse_node_map(input, &map);

	pfree(map.entries);
	return fault;
}

static bool
check_map(char **input, void **extra, GucSource source)
{
	return guarded_accept(&map_setting, map_fault(*input), NODE_MAP_HINT);
}

void
node_define_settings(void)
{
	DefineCustomIntVariable("snowflake.node_id",
							"Sets the node that this server's IDs carry.",
							"Every running server needs its own. -1 means unset.",
							&node_id, NODE_UNSET, NODE_UNSET, INT_MAX,
							PGC_SUSET, SETTING_FLAGS, NULL, assign_node_id, NULL);
	guarded_define(&map_setting);
}

static const Place *
find_place(void)
{
	static Place known;
	Place place = {.settings_changes = settings_changes};
	NodeMap map;

	if (gethostname(place.host, MAX_HOST_LENGTH) != 0)
		elog(ERROR, "could not get the host name: %m");
	if (known.settings_changes == settings_changes && strcmp(known.host, place.host) == 0)
		return &known;

	place.map_is_bad = parse_node_map(map_setting.text, &map) != NULL;
	place.has_map = place.map_is_bad || map.count > 0 || !guarded_is_allowed(&map_setting);
	if (!place.map_is_bad && guarded_is_allowed(&map_setting))
	{
		place.match = node_map_match(&map, place.host, PostPortNumber);
		place.spare_node = node_map_spare(&map);
	}
	pfree(map.entries);
	known = place;
	return &known;
}

/* A pattern's range also ends where the layout does. */
static int64
last_in_range(const MapMatch *match, const Format *format)
{
	if (format == NULL || !match->by_pattern)
		return match->last_node;
	return Min(match->last_node, bits_max(format->layout.node_bits));
}

/* format may be NULL where it is not known. */
int
node_or_unset(const Format *format)
{
	const Place *place = find_place();

	if (place->has_map)
		return place->match.listed && place->match.node <= last_in_range(&place->match, format) ?
				   (int) place->match.node :
				   NODE_UNSET;
	if (node_id == NODE_UNSET && format != NULL && format->layout.node_bits == 0)
		return 0;
	return node_id;
}

static void
refuse_by_map(const Place *place, const Format *format)
{
	const MapMatch *match = &place->match;
	bool has_spare = place->spare_node != NO_SPARE_NODE && place->spare_node <= bits_max(format->layout.node_bits);
	const char *hint = psprintf("Add an entry such as \"%s:%d = %s\" to the map on every server, with a number that no other server uses, and reload.",
								place->host, PostPortNumber,
								has_spare ? psprintf("%lld", (long long) place->spare_node) : "N");

	guarded_check_allowed(&map_setting);
	if (place->map_is_bad)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("invalid value for parameter \"%s\"", map_setting.name),
				 errdetail("%s", map_fault(map_setting.text)),
				 errhint(NODE_MAP_HINT)));

	if (!match->listed)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("cannot generate ID because this server is not in \"snowflake.node_map\""),
				 errdetail("No entry matches host \"%s\" and port %d. A copy of another server needs a node ID of its own.",
						   place->host, PostPortNumber),
				 errhint("%s", hint)));

	ereport(ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("cannot generate ID because this server is past its range in \"snowflake.node_map\""),
			 errdetail("For host \"%s\" and port %d, the pattern that starts at node ID %lld gives one above %lld, where the next entry or the layout ends its range.",
					   place->host, PostPortNumber, (long long) match->first_node, (long long) last_in_range(match, format)),
			 errhint("%s", hint)));
}

static void
refuse_unset(const Format *format)
{
	ereport(ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("cannot generate ID because \"snowflake.node_id\" is not set"),
			 errdetail("Every running server needs a node ID of its own, from 0 to %lld.",
					   (long long) bits_max(format->layout.node_bits)),
			 errhint("With a standby or a shard, set \"snowflake.node_map\" in the configuration that the servers share, as in 'db1 = 1, db2 = 2'. For a single server, as a superuser, run one at a time: LOAD 'snowflake'; ALTER SYSTEM SET snowflake.node_id = 1; SELECT pg_reload_conf();")));
}

/* The node that new IDs carry, or an error. */
int
node_in_force(const Format *format)
{
	int node = node_or_unset(format);
	const Place *place = find_place();

	if (node == NODE_UNSET && place->has_map)
		refuse_by_map(place, format);
	if (node == NODE_UNSET)
		refuse_unset(format);

	format_check_part("node ID", node, format->layout.node_bits,
					  place->has_map ?
						  "Give this server a number in that range in \"snowflake.node_map\"." :
						  "Set \"snowflake.node_id\" to a value in that range that no other running server uses.");
	return node;
}
