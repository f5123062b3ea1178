-- The tools, which are the same in both editions.  Their helpers and types are in the schema snowflake_private, since
-- some run the text that they are given, and an HTTP API may offer the users' schema to anyone.  That schema only
-- hides: everyone may use it, so nothing in it runs with its owner's rights.
--
-- A helper fixes its search_path, names other helpers in full, and passes them their exact types.  Those that run the
-- user's DDL keep the caller's search_path, which constraints, indexes and event triggers may rely on, and one that
-- commits has to.  They and the public functions therefore use no unqualified name or operator.  scripts/lint checks
-- all that.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
	extension_owner CONSTANT oid := (SELECT extowner FROM pg_extension WHERE extname = 'snowflake');
	installer CONSTANT regrole := coalesce(extension_owner, (SELECT oid FROM pg_roles WHERE rolname = current_user));
	keeper CONSTANT regrole :=
		(SELECT proowner FROM pg_proc WHERE oid = '@extschema@.snowflake_nextval()'::regprocedure);
	taken record;
	grantee text;
BEGIN
	-- Rails makes every schema before it enables extensions, so one that is empty and the installer's is no obstacle.
	SELECT nspowner::regrole AS owner,
		   (SELECT min(pg_describe_object(d.classid, d.objid, 0)) FROM pg_depend d
			WHERE (d.refclassid, d.refobjid, d.deptype) = (n.tableoid, n.oid, 'n')) AS content
	INTO taken FROM pg_namespace n WHERE nspname = 'snowflake_private';

	IF taken.owner <> installer OR taken.content IS NOT NULL THEN
		RAISE 'schema "snowflake_private" is taken' USING
			ERRCODE = 'duplicate_schema',
			DETAIL = coalesce('It holds ' || taken.content || '.',
							  format('It belongs to %s, and snowflake to %s.', taken.owner, installer)),
			HINT = 'Rename or drop that schema. To turn the SQL edition into the extension, '
				   'use scripts/sql-edition --to-extension.';
	ELSIF FOUND AND extension_owner IS NOT NULL THEN
		DROP SCHEMA snowflake_private;		-- to make it anew as the extension's
	END IF;

	IF to_regnamespace('snowflake_private') IS NULL THEN
		IF NOT has_database_privilege(current_database(), 'CREATE') THEN
			RAISE 'permission denied to create schema "snowflake_private"' USING
				ERRCODE = 'insufficient_privilege',
				DETAIL = format('%s lacks CREATE on the database.', installer),
				HINT = format('Have an administrator run CREATE SCHEMA snowflake_private AUTHORIZATION %s.', installer);
		END IF;
		EXECUTE format('CREATE SCHEMA snowflake_private AUTHORIZATION %s', keeper);
	END IF;

	-- Default privileges may have granted CREATE.
	FOR grantee IN
		SELECT DISTINCT CASE e.grantee WHEN 0 THEN 'PUBLIC' ELSE e.grantee::regrole::text END
		FROM pg_namespace, aclexplode(nspacl) e WHERE nspname = 'snowflake_private' AND e.grantee <> nspowner
	LOOP
		EXECUTE format('REVOKE ALL ON SCHEMA snowflake_private FROM %s CASCADE', grantee);
	END LOOP;
END $$;

GRANT USAGE ON SCHEMA snowflake_private TO PUBLIC;
COMMENT ON SCHEMA snowflake_private IS 'helpers of snowflake''s tools; not for direct use, or for an API to offer';

-- From here on, what is created with no schema in its name goes there.
SET LOCAL search_path = snowflake_private, pg_temp;
