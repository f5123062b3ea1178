-- What scripts that alter or drop everything have done to the generator's parts, and putting that right.

-- The fault is NULL where the generator can live with it, and the repair where it takes the installer.  An old
-- snapshot lacks what an upgrade has added, so whether a part exists is looked up by name.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_faults() RETURNS TABLE (fault text, repair text)
LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
	WITH generator AS (
		SELECT pronamespace::regnamespace AS home, proowner::regrole AS owner,
			   format('is closed to %s, which owns snowflake_nextval()', proowner::regrole) AS closed
		FROM pg_proc WHERE oid = '@extschema@.snowflake_nextval()'::regprocedure),
	fault (kind, name, rank, applies, fault, repair) AS (
		SELECT 'sequence', home || '.' || name, f.*
		FROM generator
			 CROSS JOIN unnest('{counter,epoch,layout,lease,mark,server,spare,token}'::text[]) AS part
			 CROSS JOIN concat('snowflake_state_', part) AS name
			 LEFT JOIN pg_class c ON (relnamespace, relname, relkind) = (home, name::name, 'S')
			 LEFT JOIN pg_sequence ON seqrelid = c.oid,
			 LATERAL (SELECT 'ALTER SEQUENCE ' || c.oid::regclass,
							 CASE WHEN part IN ('epoch', 'layout', 'token') THEN 0 ELSE -9223372036854775808 END)
				 AS facts (altering, lowest),
			 LATERAL (VALUES
				(1, to_regclass(home || '.' || name) IS NULL, 'does not exist',
				 (SELECT min(format('ALTER SEQUENCE %s SET SCHEMA %s', moved.oid::regclass, home)) FROM pg_class moved
				  WHERE (moved.relname, moved.relkind, moved.relowner) = (name::name, 'S', owner)
					AND moved.relpersistence <> 't')),
				(2, relowner <> owner, NULL, altering || ' OWNER TO ' || owner),
				(3, NOT (has_table_privilege(owner, c.oid, 'SELECT') AND has_table_privilege(owner, c.oid, 'UPDATE')),
				 closed, format('GRANT ALL ON SEQUENCE %s TO %s', c.oid::regclass, owner)),
				(4, relpersistence <> 'p' AND part NOT IN ('counter', 'lease'),
				 CASE WHEN part NOT IN ('server', 'token') THEN 'is unlogged' END, altering || ' SET LOGGED'),
				(5, (seqcache, seqincrement) <> (1, 1),
				 CASE WHEN part = 'counter' THEN 'has a cache or an increment other than 1' END,
				 altering || ' CACHE 1 INCREMENT 1'),
				(6, seqmin > lowest OR seqmax < 9223372036854775807,
				 CASE WHEN part = 'counter' AND seqmin > lowest OR part = 'layout' AND seqmax < 9223372036854775807
						   OR part <> 'token' AND (seqmin > 1 OR seqmax < 9007199254740991)
					  THEN 'has too narrow a range' END,
				 altering || ' AS bigint NO MAXVALUE MINVALUE ' || lowest)) AS f
		UNION ALL
		SELECT 'function', home || '.' || name, f.*
		FROM generator
			 CROSS JOIN unnest('{@helpers@}'::text[]) AS helper
			 CROSS JOIN CAST('snowflake_internal_' || helper AS name) AS name
			 LEFT JOIN pg_proc p ON (pronamespace, proname) = (home, name),
			 LATERAL (VALUES
				(1, p.oid IS NULL AND to_regproc(home || '.' || name) IS NULL, 'does not exist', NULL),
				(2, NOT has_function_privilege(owner, p.oid, 'EXECUTE'),
				 closed, format('GRANT EXECUTE ON FUNCTION %s TO %s', p.oid::regprocedure, owner))) AS f
		UNION ALL
		SELECT 'schema', home::text, 1, NOT has_schema_privilege(owner, home, 'USAGE'),
			   closed, format('GRANT USAGE ON SCHEMA %s TO %s', home, owner)
		FROM generator
		UNION ALL
		SELECT 'function', home || '.' || proname, 1, NOT prosecdef,
			   'runs with its caller''s rights', format('ALTER FUNCTION %s SECURITY DEFINER', oid::regprocedure)
		FROM generator JOIN pg_proc ON (pronamespace, proowner, pronargs) = (home, owner, 0)
		WHERE proname IN ('snowflake_nextval', 'snowflake_internal_home', 'snowflake_internal_read_home')
		UNION ALL
		SELECT 'schema', relnamespace::regnamespace::text, 1, NOT has_schema_privilege(owner, relnamespace, 'USAGE'),
			   closed, format('GRANT USAGE ON SCHEMA %s TO %s', relnamespace::regnamespace, owner)
		FROM generator JOIN pg_class ON (relname, relowner) = ('snowflake_internal_home', owner)
		UNION ALL
		SELECT 'view', oid::regclass::text, 1, NOT has_table_privilege(owner, oid, 'SELECT'),
			   closed, format('GRANT ALL ON %s TO %s', oid::regclass, owner)
		FROM generator JOIN pg_class ON (relname, relowner) = ('snowflake_internal_home', owner)
		UNION ALL
		SELECT 'view', relname, 1, relowner <> owner, NULL, format('ALTER VIEW %s OWNER TO %s', oid::regclass, owner)
		FROM generator JOIN pg_class ON (relnamespace, relname) = (home, 'snowflake_status'))
	SELECT kind || ' ' || name || ' ' || fault, repair FROM fault WHERE applies
	ORDER BY repair IS NOT NULL, kind DESC, name, rank
$$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_faults() IS
	'internal: what scripts have done to the generator''s parts, and the statements that undo it';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_check_state() RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	first record;
	hint text := 'Run the installer, scripts/sql-edition, again.';
BEGIN
	SELECT * INTO first FROM @extschema@.snowflake_internal_faults() WHERE fault IS NOT NULL;
	IF NOT FOUND THEN
		BEGIN
			PERFORM pg_sequence_last_value('@extschema@.snowflake_state_counter'),
					pg_sequence_last_value('@extschema@.snowflake_state_lease')
			WHERE NOT pg_is_in_recovery();
			RETURN;
		EXCEPTION WHEN internal_error THEN
			RAISE 'the counter of snowflake_nextval() cannot be read' USING
				ERRCODE = 'object_not_in_prerequisite_state',
				DETAIL = format('PostgreSQL says: %s. It can lose an unlogged sequence that was created or altered '
								'shortly before a failover.', SQLERRM),
				HINT = hint;
		END;
	ELSIF first.repair IS NOT NULL THEN
		hint := format('With the rights of its owner and of the generator''s, run SELECT %s.snowflake_setup().',
					   '@extschema@');
	END IF;
	RAISE '%', first.fault USING
		ERRCODE = 'object_not_in_prerequisite_state',
		DETAIL = 'The generator cannot rely on it. A script that alters or drops everything should skip what is named '
				 'snowflake_*.',
		HINT = hint;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_check_state() IS
	'internal: refuse parts that the generator cannot rely on';

-- For use right after the repairs.  YugabyteDB, for one, gives every sequence a cache whatever it is told.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_check_server() RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	first record;
BEGIN
	SELECT * INTO first FROM @extschema@.snowflake_internal_faults()
	WHERE fault IS NOT NULL AND starts_with(repair, 'ALTER SEQUENCE');
	IF FOUND THEN
		RAISE 'the SQL edition of snowflake does not support this server' USING
			ERRCODE = 'feature_not_supported',
			DETAIL = format('Even after %s, %s, with which IDs could repeat.', first.repair, first.fault),
			HINT = 'Use a server whose sequences work as PostgreSQL''s do, or turn off what overrides their options.';
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_check_server() IS
	'internal: refuse a server that does not let the sequences be put right';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_repair() RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	next_statement pg_catalog.text;
BEGIN
	FOREACH next_statement IN ARRAY
		ARRAY(SELECT repair FROM @extschema@.snowflake_internal_faults() WHERE repair IS NOT NULL)
	LOOP
		-- A call locks the counter first, so this does too, lest they deadlock.
		ALTER SEQUENCE IF EXISTS @extschema@.snowflake_state_counter SET UNLOGGED;
		EXECUTE next_statement;
	END LOOP;
	PERFORM @extschema@.snowflake_internal_check_server();
	FOREACH next_statement IN ARRAY @extschema@.snowflake_internal_excess_rights() LOOP
		EXECUTE next_statement;
	END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_repair() IS
	'internal: put the sequences right, and keep other roles from moving the generator';
