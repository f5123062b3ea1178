-- The node ID's home: the one row of a materialized view.
--
-- Scripts copy sequences, and schema diffs copy functions.  Neither reaches such a row, and nor does a data-only load
-- or a TRUNCATE.  A restore leaves the row empty, and in a copy of a template it has another database's OID.  It has
-- the format too, since a diff can blank snowflake_internal_chosen().
--
-- The view lies in the schema snowflake_node, which only the owner can use, since a role that may refresh a view can
-- also empty it, which stops new connections' inserts.  From PostgreSQL 17 on, MAINTAIN allows that.  Where that schema
-- is not to be had, the view lies beside the functions.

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

	-- Whatever makes the view or fills it also alters snowflake_internal_planned_node().
	PERFORM @extschema@.snowflake_internal_check_snapshot(
		(SELECT xmax FROM pg_proc WHERE oid = '@extschema@.snowflake_internal_planned_node()'::regprocedure));
	RETURN NULL;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_read_home() IS
	'internal: the view''s row, or NULL';

-- A refresh shows its row in advisory locks, as home_refresh.sql explains.
--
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
