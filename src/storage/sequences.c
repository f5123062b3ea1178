/*-------------------------------------------------------------------------
 * sequences.c
 *	  Find the sequences named snowflake_state_*.
 *
 * A sequence is WAL-logged, replicated, dumped and outside transactions; a
 * table row is not all of those.  record.c and mark.c give the values their
 * meaning.
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "storage/sequences.h"

static const char *const field_names[STATE_FIELD_COUNT] = {
	[STATE_EPOCH] = "snowflake_state_epoch",
	[STATE_LAYOUT] = "snowflake_state_layout",
	[STATE_TOKEN] = "snowflake_state_token",
	[STATE_MARK] = "snowflake_state_mark",
	[STATE_OWN_EPOCH] = "snowflake_state_own_epoch",
	[STATE_OWN_LAYOUT] = "snowflake_state_own_layout",
};

uint64 sequences_changes = 1;

static Oid field_relids[STATE_FIELD_COUNT];

static void
forget_relation(Datum arg, Oid relid)
{
	for (int i = 0; i < STATE_FIELD_COUNT; i++)
		if (!OidIsValid(relid) || relid == field_relids[i])
		{
			field_relids[i] = InvalidOid;
			sequences_changes++;
		}
}

void
sequences_init(void)
{
	CacheRegisterRelcacheCallback(forget_relation, (Datum) 0);
}

/* The extension's row, or zeros if it was dropped. */
FormData_pg_extension
sequences_extension(void)
{
	Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;
	FormData_pg_extension extension = {0};

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber,
				F_NAMEEQ, CStringGetDatum("snowflake"));
	scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
		memcpy(&extension, GETSTRUCT(tuple), offsetof(FormData_pg_extension, extrelocatable));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return extension;
}

/* pgEdge's extension has the same name, and its catalog names this library. */
static bool
is_other_extension(Oid schema)
{
	return !SearchSysCacheExists3(PROCNAMEARGSNSP, CStringGetDatum("snowflake_internal_status"),
								  PointerGetDatum(buildoidvector(NULL, 0)), ObjectIdGetDatum(schema));
}

static void
refuse_missing(StateField field)
{
	Oid schema = sequences_extension().extnamespace;

	if (OidIsValid(schema) && is_other_extension(schema))
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("extension \"snowflake\" in this database does not belong to the installed library"),
				 errdetail("It was created by another extension of the same name, such as pgEdge's, whose library has been replaced."),
				 errhint("Install that extension's package again, or move the tables to this one as its manual describes.")));

	ereport(ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("sequence \"%s\" of extension \"snowflake\" does not exist", field_names[field]),
			 OidIsValid(schema) ? errdetail("The sequence was renamed or moved.") :
								  errdetail("The extension was dropped."),
			 errhint("Create the extension, or give the sequence back its name and schema.")));
}

/* Where the extension lacks an optional sequence, any role with CREATE could make one of that name. */
static Oid
look_up(StateField field)
{
	FormData_pg_extension extension = sequences_extension();
	Oid relid = get_relname_relid(field_names[field], extension.extnamespace);

	if (STATE_IS_OPTIONAL(field))
		return OidIsValid(relid) && getExtensionOfObject(RelationRelationId, relid) == extension.oid ? relid : InvalidOid;
	if (!OidIsValid(relid))
		refuse_missing(field);
	return relid;
}

/* Unless the sequence is locked, the answer may be out of date at once.  Only an optional one can be InvalidOid. */
Oid
sequences_find(StateField field)
{
	if (!OidIsValid(field_relids[field]))
		field_relids[field] = look_up(field);
	return field_relids[field];
}

/*
 * Open a sequence that the caller has found and then locked.  NULL if it was
 * dropped or renamed in between.
 */
Relation
sequences_open(StateField field, Oid relid)
{
	Relation rel = sequences_find(field) == relid ? try_relation_open(relid, NoLock) : NULL;

	if (rel == NULL)
		field_relids[field] = InvalidOid;
	else if (rel->rd_rel->relkind != RELKIND_SEQUENCE)
		refuse_missing(field);
	else if (!RelationIsPermanent(rel))
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("sequence \"%s\" of extension \"snowflake\" is unlogged", field_names[field]),
				 errdetail("A crash or a failover would lose its value, and IDs could then repeat."),
				 errhint("As a superuser, run ALTER SEQUENCE %s SET LOGGED.",
						 quote_qualified_identifier(get_namespace_name(RelationGetNamespace(rel)), field_names[field]))));
	return rel;
}

/* Whether this user could load a dump's state with setval(). */
bool
sequences_user_may_write(void)
{
	for (int i = 0; i < STATE_FIELD_COUNT; i++)
		if (!STATE_IS_OPTIONAL(i) && pg_class_aclcheck(sequences_find(i), GetUserId(), ACL_UPDATE) != ACLCHECK_OK)
			return false;
	return true;
}
