-- Making and refreshing the view that home.sql reads.
--
-- In its own schema the view depends on nothing outside, so that a restore can drop the functions and make them again.
-- That is why it holds the node as text, and has a function of its own there.

-- Only snowflake_internal_write_home()'s own transaction ever sees another body.  A setting would not do, since any
-- role can set one.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_new_home() RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE RETURN NULL::bigint[];
COMMENT ON FUNCTION @extschema@.snowflake_internal_new_home() IS
	'internal: what snowflake_setup hands over to the view';

-- A script that refreshes every view gets the same row again, but locks readers out until it commits.  So a refresh
-- shows the row that it finds in advisory locks, two for each number, unless its own transaction has stored that row.
-- Such a transaction is known by the lock that snowflake_internal_write_home()'s COMMENT takes.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_next_home() RETURNS text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE
SET search_path = pg_catalog, pg_temp SET datestyle = 'ISO' SET intervalstyle = 'postgres' AS $$
DECLARE
	node CONSTANT @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_read_home();
BEGIN
	PERFORM pg_try_advisory_xact_lock_shared(1936617334 + 2 * place::integer + half,
											 (number << (32 * half) >> 32)::integer)
	FROM unnest(ARRAY[node.node_id, node.salt, (node.format).epoch_ms, node.sealed_layout])
			 WITH ORDINALITY AS shown (number, place),
		 generate_series(0, 1) AS half
	WHERE node.token = @extschema@.snowflake_internal_this_database()
	  AND NOT EXISTS (SELECT FROM pg_locks WHERE (pid, relation, mode) = (
		  pg_backend_pid(), (@extschema@.snowflake_internal_home()).view::oid, 'ShareUpdateExclusiveLock'));
	RETURN coalesce(@extschema@.snowflake_internal_make_node(@extschema@.snowflake_internal_new_home()), node)::text;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_next_home() IS
	'internal: the row that a refresh of the view stores';

-- The function in the view's own schema names the others only in its text, which has to follow a rename of theirs.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_home_definition() RETURNS text[]
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	owner CONSTANT regrole :=
		(SELECT proowner FROM pg_proc WHERE oid = '@extschema@.snowflake_nextval()'::regprocedure);
	own_schema CONSTANT oid := to_regnamespace('snowflake_node');
	old_schema CONSTANT oid :=
		(SELECT relnamespace FROM pg_class WHERE oid = (@extschema@.snowflake_internal_home()).view);
	is_apart CONSTANT boolean := CASE
		WHEN old_schema IS NOT NULL THEN old_schema IS NOT DISTINCT FROM own_schema
		WHEN own_schema IS NULL THEN has_database_privilege(owner, current_database(), 'CREATE')
		ELSE (SELECT nspowner = owner FROM pg_namespace WHERE oid = own_schema) AND NOT EXISTS (
			SELECT FROM pg_class WHERE (relnamespace, relname) = (own_schema, 'snowflake_internal_home')) END;
	place CONSTANT text := CASE WHEN is_apart THEN 'snowflake_node' ELSE '@extschema@' END;
	view CONSTANT text := place || '.snowflake_internal_home';
	statements text[] := '{}'::text[];
BEGIN
	IF is_apart AND own_schema IS NULL THEN
		statements := ARRAY[format('CREATE SCHEMA snowflake_node AUTHORIZATION %s', owner)];
	END IF;
	IF is_apart THEN
		statements := statements || ARRAY[
			format('CREATE OR REPLACE FUNCTION %s.snowflake_internal_home_row() RETURNS text LANGUAGE plpgsql '
				   'SET search_path = pg_catalog, pg_temp AS %L',
				   place, format('BEGIN RETURN %s.snowflake_internal_next_home(); END', '@extschema@')),
			format('ALTER FUNCTION %s.snowflake_internal_home_row() OWNER TO %s', place, owner)];
	END IF;
	IF old_schema IS NULL THEN
		statements := statements || ARRAY[
			format('CREATE MATERIALIZED VIEW %s AS SELECT 1 AS one, %s.snowflake_internal_%s() AS node WITH NO DATA',
				   view, place, CASE WHEN is_apart THEN 'home_row' ELSE 'next_home' END),
			format('CREATE UNIQUE INDEX snowflake_internal_home_key ON %s (one)', view),
			format('ALTER MATERIALIZED VIEW %s OWNER TO %s', view, owner)];
	END IF;
	RETURN statements;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_home_definition() IS
	'internal: the statements that make the view if it is missing, and bring its function up to date';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_make_home() RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	next_statement pg_catalog.text;
BEGIN
	FOREACH next_statement IN ARRAY @extschema@.snowflake_internal_home_definition() LOOP
		EXECUTE next_statement;
	END LOOP;
	PERFORM @extschema@.snowflake_internal_repair();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_make_home() IS
	'internal: run those statements, and close what default privileges have opened';

-- A plain refresh would wait for the view's readers, and others would wait behind it.  The other kind needs a row to
-- compare with, and a temporary table.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_write_home(node_id integer, salt bigint,
	f @extschema@.snowflake_internal_format) RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	handing CONSTANT pg_catalog.text := 'CREATE OR REPLACE FUNCTION %s.snowflake_internal_new_home() '
		'RETURNS bigint[] LANGUAGE sql STABLE PARALLEL SAFE RETURN %L::bigint[]';
	home record;
BEGIN
	PERFORM @extschema@.snowflake_internal_make_home();
	home := @extschema@.snowflake_internal_home();
	EXECUTE pg_catalog.format(handing, '@extschema@',
							  ARRAY[node_id, salt, f.epoch_ms, @extschema@.snowflake_internal_sealed_layout(f)]);
	EXECUTE pg_catalog.format('REFRESH MATERIALIZED VIEW %s %s', CASE
		WHEN home.is_populated AND pg_catalog.has_database_privilege(pg_catalog.current_database(), 'TEMP')
		THEN 'CONCURRENTLY' END, home.view);
	EXECUTE pg_catalog.format(handing, '@extschema@', NULL::pg_catalog.text);
	EXECUTE pg_catalog.format('COMMENT ON MATERIALIZED VIEW %s IS %L', home.view,
							  'this database''s Snowflake node ID; do not change');
	PERFORM @extschema@.snowflake_internal_replan();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_write_home(integer, bigint, @extschema@.snowflake_internal_format) IS
	'internal: store a node ID and a format, of which either may be NULL';
