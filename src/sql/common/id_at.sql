-- What snowflake_id_at() does in both editions before it looks into a table.

-- Calls for one table, or for the partitions of one, take turns until they commit, so that each sees the rows of those
-- before it.  The unique index is what stops a clash with a row that is not committed.  The advisory key spells "snat".
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_take_table(tbl regclass) RETURNS text
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	root CONSTANT regclass := coalesce(pg_partition_root(tbl), tbl);
	timeout CONSTANT text := current_setting('lock_timeout');
	-- A column with no default of its own has its domain's.
	keys CONSTANT name[] := ARRAY(
		SELECT attname
		FROM pg_index
			 JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
			 JOIN pg_type t ON t.oid = atttypid
			 LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum)
			 JOIN pg_depend ON (classid, objid) = (coalesce(d.tableoid, t.tableoid), coalesce(d.oid, t.oid))
		WHERE indrelid = root AND indisunique AND indisvalid AND indnkeyatts = 1 AND indpred IS NULL
		  AND typcategory = 'N' AND refclassid = 'pg_proc'::regclass
		  AND refobjid = ANY (ARRAY['@extschema@.snowflake_id()', '@extschema@.snowflake_nextval()']::regprocedure[])
		GROUP BY attname ORDER BY bool_or(indisprimary) DESC FETCH FIRST ROW WITH TIES);
BEGIN
	IF current_setting('transaction_isolation') NOT LIKE 'read%' THEN
		RAISE 'snowflake_id_at needs READ COMMITTED' USING
			ERRCODE = 'invalid_transaction_state',
			DETAIL = 'It has to see the rows that others have just committed.',
			HINT = 'Call it after BEGIN ISOLATION LEVEL READ COMMITTED.';
	ELSIF cardinality(keys) <> 1 THEN
		RAISE 'cannot find the Snowflake key of %', root USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = format('It has %s columns with the default snowflake_id() and a unique index of their own.',
							cardinality(keys)),
			HINT = 'Give the table one such column, or make one of them its primary key. A partitioned table can have '
				   'that only if it is partitioned by the ID. For an inheritance child, name its parent.';
	ELSIF (SELECT attinhcount > 0 FROM pg_attribute WHERE (attrelid, attname) = (root, keys[1])) THEN
		RAISE 'the Snowflake key of % is inherited', root USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'It could get an ID that its parent shows in another child.',
			HINT = 'Name the table that the key comes from. There it needs the default snowflake_id() and a '
				   'unique index.';
	ELSIF row_security_active(root) OR NOT has_column_privilege(root, keys[1], 'SELECT')
		OR NOT has_column_privilege(root, keys[1], 'INSERT, UPDATE')
	THEN
		RAISE 'permission denied to find a free ID in %', root USING
			ERRCODE = 'insufficient_privilege',
			DETAIL = 'That takes the rights to read and to write its key, and no policy may hide rows.',
			HINT = 'Call it as the table''s owner, or under forced row-level security as a role with BYPASSRLS.';
	END IF;

	PERFORM set_config('lock_timeout', coalesce(nullif(timeout, '0'), '1min'), true),
			pg_advisory_xact_lock(1936613748, root::integer),
			set_config('lock_timeout', timeout, true);
	RETURN format('SELECT %I::bigint FROM %s t WHERE %1$I BETWEEN $1 AND $2 ORDER BY t.%1$I DESC LIMIT 1',
				  keys[1], root);
EXCEPTION WHEN lock_not_available THEN
	RAISE 'another transaction is still taking past IDs for %', root USING
		ERRCODE = 'lock_not_available',
		DETAIL = 'Calls of snowflake_id_at for one table take turns until they commit.',
		HINT = 'Try again when it has ended, or set a longer lock_timeout.';
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_take_table(regclass) IS
	'internal: check the caller and the table, wait for the turn, and give the query for its highest key in a range';
