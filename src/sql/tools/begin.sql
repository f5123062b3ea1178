-- The tools, which are the same in both editions.  Their helpers and types are in the schema snowflake_private, since
-- some run the text that they are given, and an HTTP API may offer the users' schema to anyone.  That schema only
-- hides: everyone may use it, so nothing in it runs with its owner's rights.
--
-- A helper fixes its search_path, names other helpers in full, and passes them their exact types.  The public functions
-- keep the caller's search_path, for the user's DDL, and a helper that commits has to.  Those therefore use no
-- unqualified name or operator.  Each folder uses only the folders before it, in the order that docs/architecture.md
-- gives.  scripts/lint checks all that.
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

-- Every tool calls this before any helper.  A dump of the users' schema alone has the tools and not snowflake_private,
-- so after its restore any role that may create a schema could supply the helpers.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_check_helpers() RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	keeper CONSTANT regrole :=
		(SELECT proowner FROM pg_proc WHERE oid = '@extschema@.snowflake_nextval()'::regprocedure);
	home CONSTANT oid := to_regnamespace('snowflake_private');
	owners CONSTANT oid[] := ARRAY(
		SELECT DISTINCT proowner FROM pg_depend JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid)
		WHERE (refclassid, refobjid) = ('pg_namespace'::regclass, home));
	stranger CONSTANT name := (
		SELECT min(rolname) FROM pg_roles
		WHERE oid = ANY (owners || (SELECT nspowner FROM pg_namespace WHERE oid = home))
		  AND oid <> keeper AND NOT rolsuper);
BEGIN
	IF stranger IS NOT NULL THEN
		RAISE 'schema "snowflake_private" is not snowflake''s own' USING
			ERRCODE = 'insufficient_privilege',
			DETAIL = format('It or a function in it belongs to %I, whose code would run with your rights.', stranger),
			HINT = format('Drop that schema, and run scripts/sql-edition again. Or, if snowflake has changed owners, '
						  'give the schema and its functions to %s.', keeper);
	ELSIF cardinality(owners) = 0 THEN
		RAISE 'the helpers in schema "snowflake_private" are missing' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'A dump of some schemas leaves them out.',
			HINT = 'Run the installer, scripts/sql-edition, again.';
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_check_helpers() IS
	'internal: refuse helpers that another role could have supplied';
