-- The node ID's home: the one row of a materialized view.
--
-- Scripts copy sequences, and schema diffs copy functions.  Neither reaches such a row, and nor does a data-only load
-- or a TRUNCATE.  A restore leaves the row empty, and in a copy of a template it has another database's OID.  It has
-- the format too, since a diff can blank snowflake_internal_chosen().
--
-- The view lies in the schema snowflake_node, which only the owner can use, since a role that may refresh a view can
-- also empty it.  Where that schema is not to be had, it lies beside the functions.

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
	nodes @extschema@.snowflake_internal_node[];
	deleted_by xid;
BEGIN
	IF home.is_populated THEN
		-- INTO takes no row type beside another variable, so the node comes in an array.
		EXECUTE format('SELECT ARRAY[node], xmax FROM %s', home.view) INTO nodes, deleted_by;
		IF deleted_by <> '0' THEN
			PERFORM @extschema@.snowflake_internal_check_snapshot(deleted_by);
		END IF;
		RETURN nodes[1];
	END IF;

	-- Whatever makes the view or fills it also alters this function.
	PERFORM @extschema@.snowflake_internal_check_snapshot(
		(SELECT xmax FROM pg_proc WHERE oid = '@extschema@.snowflake_internal_planned_node()'::regprocedure));
	RETURN NULL;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_read_home() IS
	'internal: the view''s row, or NULL';

-- Only snowflake_internal_write_home()'s own transaction ever sees another body.  A setting would not do, since any
-- role can set one.  The numbers are the node ID, the salt, and the two of a record.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_new_home() RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE RETURN NULL::bigint[];
COMMENT ON FUNCTION @extschema@.snowflake_internal_new_home() IS
	'internal: what snowflake_setup hands over to the view';

-- A script that refreshes every view gets the same row again, but locks readers out until it commits.  Meanwhile its
-- advisory locks show them the node ID and the salt.  A node ID that is not committed yet is not shown.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_next_home() RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	handed CONSTANT bigint[] := @extschema@.snowflake_internal_new_home();
	node @extschema@.snowflake_internal_node;
BEGIN
	IF handed IS NOT NULL THEN
		RETURN @extschema@.snowflake_internal_make_node(handed[1]::integer, handed[2],
														@extschema@.snowflake_internal_format_of(handed[3:4]));
	END IF;

	node := @extschema@.snowflake_internal_read_home();
	IF node.token = @extschema@.snowflake_internal_this_database() THEN
		EXECUTE format('SELECT pg_try_advisory_xact_lock_shared(1936617335 + place::integer, part::integer) '
					   'FROM %s, unnest($1) WITH ORDINALITY AS shown (part, place) WHERE age(xmin) > 0',
					   (@extschema@.snowflake_internal_home()).view)
		USING ARRAY[node.node_id, node.salt >> 32, node.salt << 32 >> 32];
	END IF;
	RETURN node;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_next_home() IS
	'internal: the row that a refresh of the view stores';

-- A transaction keeps its locks for a moment after its commit.  It may have stored another node ID by then, and the
-- caller's plan would not be invalidated again.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_shown_node() RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	view CONSTANT oid := (@extschema@.snowflake_internal_home()).view;
	parts CONSTANT bigint[] := ARRAY(
		WITH held AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted)
		SELECT shown.objid::bigint FROM held refresh JOIN held shown USING (virtualtransaction)
		WHERE (refresh.database, refresh.relation, refresh.mode)
			  = (@extschema@.snowflake_internal_this_database()::oid, view, 'AccessExclusiveLock')
		  AND (shown.locktype, shown.objsubid) = ('advisory', 2)
		  AND shown.classid::bigint - 1936617335 BETWEEN 1 AND 3
		  AND EXISTS (SELECT FROM held own WHERE own.virtualtransaction = refresh.virtualtransaction
					  AND @extschema@.snowflake_internal_xact_status(own.transactionid) = 'in progress')
		ORDER BY shown.classid);
BEGIN
	RETURN CASE WHEN cardinality(parts) = 3 THEN @extschema@.snowflake_internal_make_node(
		parts[1]::integer, (parts[2] << 32) | parts[3],
		@extschema@.snowflake_internal_read_format(NULL::@extschema@.snowflake_internal_format)) END;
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

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_home_definition() RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	owner CONSTANT regrole :=
		(SELECT proowner FROM pg_proc WHERE oid = '@extschema@.snowflake_nextval()'::regprocedure);
	schema_owner CONSTANT oid := (SELECT nspowner FROM pg_namespace WHERE nspname = 'snowflake_node');
	makes_schema CONSTANT boolean := to_regnamespace('snowflake_node') IS NULL
								   AND has_database_privilege(owner, current_database(), 'CREATE');
	is_apart CONSTANT boolean := makes_schema OR schema_owner = owner AND NOT EXISTS (
		SELECT FROM pg_class
		WHERE (relnamespace, relname) = (to_regnamespace('snowflake_node'), 'snowflake_internal_home'));
	view CONSTANT text := CASE WHEN is_apart THEN 'snowflake_node' ELSE '@extschema@' END || '.snowflake_internal_home';
BEGIN
	RETURN array_remove(ARRAY[
		CASE WHEN makes_schema THEN format('CREATE SCHEMA snowflake_node AUTHORIZATION %s', owner) END,
		format('CREATE MATERIALIZED VIEW %s AS SELECT 1 AS one, %s.snowflake_internal_next_home() AS node '
			   'WITH NO DATA', view, '@extschema@'),
		format('CREATE UNIQUE INDEX snowflake_internal_home_key ON %s (one)', view),
		format('COMMENT ON MATERIALIZED VIEW %s IS %L', view, 'this database''s Snowflake node ID; do not change'),
		format('ALTER MATERIALIZED VIEW %s OWNER TO %s', view, owner)], NULL);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_home_definition() IS
	'internal: the statements that make the view';

-- A plain refresh would keep new connections waiting until the caller commits.  The other kind needs a row to
-- compare with, and a temporary table.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_write_home(node_id integer, salt bigint,
	f @extschema@.snowflake_internal_format) RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	handing CONSTANT pg_catalog.text := 'CREATE OR REPLACE FUNCTION %s.snowflake_internal_new_home() '
		'RETURNS bigint[] LANGUAGE sql STABLE PARALLEL SAFE RETURN %L::bigint[]';
	home record := @extschema@.snowflake_internal_home();
	next_statement pg_catalog.text;
BEGIN
	IF home.view IS NULL THEN
		FOREACH next_statement IN ARRAY @extschema@.snowflake_internal_home_definition() LOOP
			EXECUTE next_statement;
		END LOOP;
		PERFORM @extschema@.snowflake_internal_repair();
		home := @extschema@.snowflake_internal_home();
	END IF;

	EXECUTE pg_catalog.format(handing, '@extschema@',
							  ARRAY[node_id, salt, f.epoch_ms, @extschema@.snowflake_internal_sealed_layout(f)]);
	EXECUTE pg_catalog.format('REFRESH MATERIALIZED VIEW %s %s', CASE
		WHEN home.is_populated AND pg_catalog.has_database_privilege(pg_catalog.current_database(), 'TEMP')
		THEN 'CONCURRENTLY' END, home.view);
	EXECUTE pg_catalog.format(handing, '@extschema@', NULL::pg_catalog.text);
	PERFORM @extschema@.snowflake_internal_replan();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_write_home(integer, bigint, @extschema@.snowflake_internal_format) IS
	'internal: store a node ID and a format, of which either may be NULL';
