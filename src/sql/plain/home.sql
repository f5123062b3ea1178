-- The node ID's home: the one row of a materialized view.
--
-- Scripts copy sequences, and schema diffs copy functions.  Neither reaches such a row, and nor does a data-only load
-- or a TRUNCATE.  A restore leaves the row empty, and in a copy of a template it has another database's OID.  It has
-- the format too, since a diff can blank snowflake_internal_chosen().
--
-- The view lies in the schema snowflake_node, which only the owner can use, since a role that may refresh a view can
-- also empty it.  Where that schema is not to be had, it lies beside the functions.  In its own schema it
-- depends on nothing outside, so that a restore can drop the functions and make them again.  So the node is text there.

-- After a restore of some schemas, another role could make a view of this name.  So its owner has to be this
-- function's.  If a script has left two, the newer counts.  Sorting them would add to every connection's first ID.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_home(OUT view regclass, OUT is_populated boolean)
LANGUAGE plpgsql VOLATILE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	candidate record;
BEGIN
	FOR candidate IN
		SELECT oid, relispopulated FROM pg_class
		WHERE relname = 'snowflake_internal_home' AND pg_get_userbyid(relowner) = current_user
	LOOP
		CONTINUE WHEN candidate.oid < view::oid;
		view := candidate.oid;
		is_populated := candidate.relispopulated;
	END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_home() IS
	'internal: the view that holds the node ID, or NULL';

-- pg_xact_status wants all 64 bits.  An xid that is still in use lies within 2^31 of the snapshot's.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_xact_status(id xid) RETURNS text
LANGUAGE plpgsql VOLATILE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	near CONSTANT bigint := pg_snapshot_xmax(pg_current_snapshot())::text::bigint;
BEGIN
	RETURN pg_xact_status((near + ((id::text::bigint - near) << 32 >> 32))::text::xid8);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_xact_status(xid) IS
	'internal: whether a transaction is in progress, committed or aborted';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_check_snapshot(deleted_by xid) RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF current_setting('transaction_isolation') NOT LIKE 'read%'
		AND (deleted_by IS NULL OR @extschema@.snowflake_internal_xact_status(nullif(deleted_by, '0')) = 'committed')
	THEN
		RAISE 'could not serialize access because snowflake was set up after this transaction began' USING
			ERRCODE = 'serialization_failure',
			DETAIL = 'Its snapshot does not show the node ID that is in force.',
			HINT = 'Run the transaction again.';
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_check_snapshot(xid) IS
	'internal: refuse a snapshot in which a row is out of date, or is missing if the xid is NULL';

-- VOLATILE, so that under READ COMMITTED it has a snapshot of its own.  It keeps a lock on the view.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_read_home() RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql VOLATILE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	home CONSTANT record := @extschema@.snowflake_internal_home();
	node text;
	deleted_by xid;
BEGIN
	IF home.is_populated THEN
		EXECUTE format('SELECT node, xmax FROM %s', home.view) INTO node, deleted_by;
		IF deleted_by <> '0' THEN
			PERFORM @extschema@.snowflake_internal_check_snapshot(deleted_by);
		END IF;
		RETURN node::@extschema@.snowflake_internal_node;
	END IF;

	-- Whatever makes the view or fills it also alters this function.
	PERFORM @extschema@.snowflake_internal_check_snapshot(
		(SELECT xmax FROM pg_proc WHERE oid = '@extschema@.snowflake_internal_planned_node()'::regprocedure));
	RETURN NULL;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_read_home() IS
	'internal: the view''s row, or NULL';

-- Only snowflake_internal_write_home()'s own transaction ever sees another body.  A setting would not do, since any
-- role can set one.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_new_home() RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE RETURN NULL::bigint[];
COMMENT ON FUNCTION @extschema@.snowflake_internal_new_home() IS
	'internal: what snowflake_setup hands over to the view';

-- A script that refreshes every view gets the same row again, but locks readers out until it commits.  So a refresh
-- shows the row that it finds in advisory locks, two for each number, unless its own transaction has stored that row.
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
	  AND current_setting('snowflake_install.has_new_home', true) IS DISTINCT FROM 'on';
	RETURN coalesce(@extschema@.snowflake_internal_make_node(@extschema@.snowflake_internal_new_home()), node)::text;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_next_home() IS
	'internal: the row that a refresh of the view stores';

-- Only the owner's connections are believed, since pg_maintain can lock the view too.  A transaction keeps its locks
-- for a moment after its commit.  It may have stored another node ID by then, and no invalidation would follow.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_shown_node() RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	view CONSTANT oid := (@extschema@.snowflake_internal_home()).view;
	halves CONSTANT bigint[] := ARRAY(
		WITH held AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted)
		SELECT shown.objid::bigint FROM held refresh JOIN held shown USING (pid)
		WHERE (refresh.database, refresh.relation, refresh.mode)
			  = (@extschema@.snowflake_internal_this_database()::oid, view, 'AccessExclusiveLock')
		  AND (shown.locktype, shown.objsubid) = ('advisory', 2) AND shown.classid::bigint - 1936617336 BETWEEN 0 AND 7
		  AND EXISTS (SELECT FROM pg_stat_get_activity(refresh.pid) activity, pg_class
					  WHERE pg_class.oid = view AND pg_has_role(activity.usesysid, relowner, 'MEMBER'))
		  AND EXISTS (SELECT FROM held own WHERE own.pid = refresh.pid
					  AND @extschema@.snowflake_internal_xact_status(own.transactionid) = 'in progress')
		ORDER BY shown.classid);
BEGIN
	RETURN CASE WHEN cardinality(halves) = 8 THEN @extschema@.snowflake_internal_make_node(
		ARRAY(SELECT (halves[high] << 32) | halves[high + 1] FROM generate_series(1, 7, 2) AS high)) END;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_shown_node() IS
	'internal: the node that a transaction which is refreshing the view shows, or NULL';

-- The private error gives the lock on the view back at once, so that a refresh does not wait for the caller's commit.
-- Behind any other lock than a refresh's, the last try waits as usual, so that a deadlock is found.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_stored_row() RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	node @extschema@.snowflake_internal_node;
	tries integer;
	is_last_try boolean;
BEGIN
	LOOP
		BEGIN
			IF is_last_try IS NOT TRUE THEN
				SET LOCAL lock_timeout = '5ms';
			END IF;
			node := @extschema@.snowflake_internal_read_home();
			RAISE SQLSTATE 'SF000';
		EXCEPTION WHEN SQLSTATE 'SF000' THEN
			RETURN node;
		WHEN lock_not_available THEN
			node := @extschema@.snowflake_internal_shown_node();
			IF node.node_id IS NOT NULL THEN
				RETURN node;
			ELSIF is_last_try THEN
				RAISE;
			END IF;
			tries := coalesce(tries, 0) + 1;
			is_last_try := tries = 20;
		END;
	END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_stored_row() IS
	'internal: the view''s row, without holding up a refresh or being held up by one';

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
			format('COMMENT ON MATERIALIZED VIEW %s IS %L', view, 'this database''s Snowflake node ID; do not change'),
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
	PERFORM pg_catalog.set_config('snowflake_install.has_new_home', 'on', true);
	PERFORM @extschema@.snowflake_internal_replan();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_write_home(integer, bigint, @extschema@.snowflake_internal_format) IS
	'internal: store a node ID and a format, of which either may be NULL';
