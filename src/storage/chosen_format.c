/*-------------------------------------------------------------------------
 * chosen_format.c
 *	  The format that a call has chosen, as a part of the schema.
 *
 * It is a line in the extension's comment.  A schema-only dump carries that,
 * and no data-only load or reset of sequences touches it.  Unlike a function,
 * it has no name that another role could take.  Dumps hold the line, so its
 * form can never change:
 *
 * format: 41/4/8 from 2010-11-04 01:42:54.657 UTC
 *
 * The comment's other lines are the user's.  Without the line, the record
 * decides alone.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_authid.h"
#include "commands/comment.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/inval.h"

#include "format/format_text.h"
#include "format/layout_text.h"
#include "storage/chosen_format.h"
#include "storage/sequences.h"

#define LABEL "format: "
#define SEPARATOR " from "

static bool
parse_line(const char *line, Format *format)
{
	const char *separator = strstr(line, SEPARATOR);
	const char *layout_text = line + strlen(LABEL);
	TimestampTz epoch;
	Layout layout;
	bool layout_given;

	if (strncmp(line, LABEL, strlen(LABEL)) != 0 || separator == NULL || separator < layout_text ||
		parse_epoch(separator + strlen(SEPARATOR), &epoch, &layout) != NULL ||
		parse_layout(pnstrdup(layout_text, separator - layout_text), &layout, &layout_given) != NULL)
		return false;
	*format = format_make(epoch, &layout);
	return true;
}

/* Whether the comment has the line.  Its other lines are appended to "rest". */
static bool
read_comment(Format *format, StringInfo rest)
{
	char *comment = GetComment(sequences_extension().oid, ExtensionRelationId, 0);
	bool found = false;
	char *line;

	while ((line = strsep(&comment, "\n")) != NULL)
		if (parse_line(line, format))
			found = true;
		else
			appendStringInfo(rest, rest->len > 0 ? "\n%s" : "%s", line);
	return found;
}

bool
chosen_format_read(Format *format)
{
	return read_comment(format, makeStringInfo());
}

/* The database's owner, the role that installed the extension, and superusers. */
bool
chosen_format_user_may_write(void)
{
	return has_privs_of_role(GetUserId(), ROLE_PG_DATABASE_OWNER) ||
		   has_privs_of_role(GetUserId(), sequences_extension().extowner);
}

/*
 * Writers take turns until they commit.  Any role can lock the extension itself
 * with ALTER FUNCTION ... DEPENDS ON, so the lock is on a part of it that no
 * command names.
 */
void
chosen_format_lock(void)
{
	LockDatabaseObject(ExtensionRelationId, sequences_extension().oid, 1, ExclusiveLock);
}

/* A NULL format removes the line.  The caller holds the lock, and a rollback undoes this. */
void
chosen_format_write(const Format *format)
{
	StringInfo comment = makeStringInfo();
	Format old;
	bool had_line = read_comment(&old, comment);

	if (format == NULL ? !had_line : had_line && format_is_same(format, &old))
		return;
	if (format != NULL)
		appendStringInfo(comment, "%s" LABEL "%s" SEPARATOR "%s", comment->len > 0 ? "\n" : "",
						 layout_to_text(&format->layout), utc_text(format->epoch));
	CreateComments(sequences_extension().oid, ExtensionRelationId, 0, comment->data);

	/* Nothing tells backends of a new comment, but this makes them read the format again. */
	CacheInvalidateRelcacheByRelid(sequences_find(STATE_LAYOUT));
	CommandCounterIncrement();
}
