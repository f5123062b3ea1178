-- The checks before an install or an upgrade.

IF current_setting('server_version_num')::integer < 150000 THEN
	RAISE 'the SQL edition of snowflake needs PostgreSQL 15 or later' USING
		ERRCODE = 'feature_not_supported',
		DETAIL = 'It keeps its counter in an unlogged sequence.',
		HINT = 'Upgrade the server, or install the C extension.';
END IF;

IF EXISTS (SELECT FROM pg_extension WHERE extname = 'snowflake') THEN
	RAISE 'this database has the extension "snowflake" already' USING
		ERRCODE = 'duplicate_object',
		DETAIL = 'Two generators in one database would issue the same IDs.',
		HINT = 'Keep the extension, or restore a dump into a database that has the SQL edition.';
END IF;

DECLARE
	other record;
BEGIN
	SELECT home::regnamespace INTO other
	FROM (SELECT relnamespace FROM pg_class WHERE relname = 'snowflake_state_counter' AND relpersistence <> 't'
		  UNION ALL
		  SELECT pronamespace FROM pg_proc
		  WHERE proname = 'snowflake_internal_planned_node' AND pg_get_userbyid(proowner) = current_user) AS part (home)
	WHERE home IS DISTINCT FROM to_regnamespace('@extschema@');
	IF FOUND THEN
		RAISE 'this database has the SQL edition of snowflake in schema % already', other.home USING
			ERRCODE = 'duplicate_object',
			DETAIL = 'Two generators in one database would issue the same IDs.',
			HINT = 'To upgrade it, pass that schema as --schema. If a script has moved only its sequences, '
				   'snowflake_setup() moves them back.';
	END IF;

	-- Whoever owns one of these decides what the generator runs.
	SELECT name, owner::regrole AS owner INTO other
	FROM (SELECT proname, proowner, pronamespace FROM pg_proc
		  UNION ALL SELECT relname, relowner, relnamespace FROM pg_class
		  UNION ALL SELECT typname, typowner, typnamespace FROM pg_type) AS object (name, owner, home)
	WHERE home = to_regnamespace('@extschema@') AND pg_get_userbyid(owner) <> current_user
	  AND (name ~ '@relations@' OR name = ANY (core_names || tool_names));
	IF FOUND THEN
		RAISE '% belongs to another role', other.name USING
			ERRCODE = 'insufficient_privilege',
			DETAIL = format('Its owner is %s, and one role has to own all of the SQL edition.', other.owner),
			HINT = 'To upgrade, run this as that role, or undo the change if a script has given it only a part. '
				   'Otherwise choose another schema with --schema.';
	END IF;

	-- Any of these shows that the edition was installed here, whatever has been dropped since.
	IF to_regclass('@extschema@.snowflake_state_mark') IS NULL
		AND to_regproc('@extschema@.snowflake_internal_seal') IS NULL
	THEN
		SELECT oid::regprocedure AS name INTO other FROM pg_proc
		WHERE pronamespace = to_regnamespace('@extschema@') AND proname = ANY (core_names || tool_names);
		IF FOUND THEN
			RAISE 'function % exists already', other.name USING
				ERRCODE = 'duplicate_function',
				DETAIL = 'The SQL edition has a function of that name, and would replace this one.',
				HINT = 'Rename it, or choose another schema with --schema.';
		END IF;
	END IF;
END;

IF to_regnamespace('@extschema@') IS NULL THEN
	CREATE SCHEMA @extschema@;
	GRANT USAGE ON SCHEMA @extschema@ TO PUBLIC;
END IF;

-- Installers and setups take turns at the lock of this comment.
IF to_regproc('@extschema@.snowflake_internal_planned_node') IS NOT NULL THEN
	COMMENT ON FUNCTION @extschema@.snowflake_internal_planned_node() IS NULL;
END IF;

-- For install_end.sql, which has to tell what is new.
PERFORM set_config('snowflake_install.old_functions', coalesce(array_agg(oid), '{}')::text, true),
		set_config('snowflake_install.had_status',
				   (to_regclass('@extschema@.snowflake_status') IS NOT NULL)::text, true)
FROM pg_proc WHERE pronamespace = '@extschema@'::regnamespace;

-- Replacing a helper sets its cost back, which is how install_end.sql finds those that are no longer used.  The
-- installer gives helpers no comments, so those of earlier releases go.
DECLARE
	helper record;
BEGIN
	FOR helper IN
		SELECT oid::regprocedure AS signature, proname FROM pg_proc
		WHERE pronamespace = '@extschema@'::regnamespace AND starts_with(proname, 'snowflake_internal_')
	LOOP
		EXECUTE format('COMMENT ON FUNCTION %s IS NULL', helper.signature);
		CONTINUE WHEN helper.proname IN ('snowflake_internal_chosen', 'snowflake_internal_check_helpers');
		EXECUTE format('ALTER FUNCTION %s COST 0.5', helper.signature);
	END LOOP;
END;
