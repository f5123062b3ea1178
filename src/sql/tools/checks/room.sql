-- The room that a change needs, on disk and in the lock table.

-- The old files stay until the commit.  Each row grows by about four bytes for a column, and its indexes as much.  A
-- copy's rows also hold their old places, which have an index.
CREATE FUNCTION widen_findings(holders holder[], dependents dependent[], is_online boolean) RETURNS SETOF finding
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	arrays CONSTANT regtype[] := '{int2[],int4[]}'::regtype[];
BEGIN
	RETURN QUERY
	WITH rewritten (id, columns) AS (
		SELECT relation, count(*) FROM unnest(holders) GROUP BY relation
		UNION ALL
		SELECT relation, 1 FROM unnest(dependents) WHERE is_relation)
	SELECT CASE WHEN is_online THEN 'copy_space' ELSE 'disk_space' END, NULL::regclass, NULL::oid, NULL::integer,
		   ARRAY[pg_size_pretty(sum(bytes)), pg_size_pretty(max(bytes))]
	FROM rewritten JOIN pg_class ON oid = id,
		 int8(pg_total_relation_size(id) + (4 * columns + 30 * is_online::integer) * greatest(reltuples, 0)) AS bytes
	WHERE relkind <> 'p' HAVING count(*) > 0
	UNION ALL
	SELECT 'wide_array', 'pg_class'::regclass, relation::oid, column_number::integer, ARRAY[column_type::text]
	FROM unnest(holders) WHERE NOT is_inherited AND column_type = ANY (arrays)
	UNION ALL
	SELECT 'array_code', 'pg_proc'::regclass, routine, 0, ARRAY[snowflake_private.first_of(mentioned)]
	FROM snowflake_private.mentions(ARRAY(SELECT column_name FROM unnest(holders) WHERE column_type = ANY (arrays)));
END $$;
COMMENT ON FUNCTION widen_findings IS
	'the disk space that a widening needs, and the arrays that it changes, with their uses';

-- Every object that is dropped or created stays locked until the commit.  A rewrite makes a second table with its row
-- types and TOAST table, and a foreign key has four triggers, and is rebuilt once for each end.
CREATE FUNCTION lock_findings(holders holder[], dependents dependent[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	each_connection CONSTANT integer := current_setting('max_locks_per_transaction')::integer;
	connections CONSTANT integer := (
		SELECT sum(current_setting(setting)::integer) FROM unnest(
			'{max_connections,max_prepared_transactions,max_worker_processes,max_wal_senders}'::text[]) AS setting);
	needed bigint;
BEGIN
	WITH widened AS (
		SELECT relation, array_agg(column_number) AS numbers FROM unnest(holders) WHERE is_narrow GROUP BY relation),
	cost (locks) AS (
		SELECT 3 FROM unnest(holders) WHERE is_key OR takes_default
		UNION ALL
		SELECT (SELECT CASE WHEN reltoastrelid = 0 THEN 4 ELSE 8 END FROM pg_class WHERE oid = relation) FROM widened
		UNION ALL
		SELECT CASE WHEN indkey::smallint[] && numbers THEN 2 ELSE 1 END
		FROM widened JOIN pg_index ON indrelid = relation
		UNION ALL
		SELECT (SELECT CASE contype WHEN 'f' THEN 10 ELSE 1 END FROM pg_constraint WHERE oid = rebuilt)
		FROM snowflake_private.rebuilt_constraints(holders) AS rebuilt
		UNION ALL
		SELECT CASE WHEN is_relation THEN 5 ELSE 1 END FROM unnest(dependents))
	SELECT sum(locks) INTO needed FROM cost;

	RETURN QUERY
	SELECT CASE WHEN needed > 3 * each_connection * connections THEN 'no_lock_room' ELSE 'little_lock_room' END,
		   NULL::regclass, NULL::oid, NULL::integer,
		   ARRAY[needed, each_connection * connections, (needed / connections / 64 + 2) * 64]::text[]
	WHERE needed > each_connection * connections;
END $$;
COMMENT ON FUNCTION lock_findings IS 'whether the server has room for the locks of a conversion';
