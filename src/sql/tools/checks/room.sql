-- The room that a change needs, on disk and in the lock table.

-- The old files stay until the commit.  Each row grows by about four bytes for a column, and its indexes as much.  A
-- copy's rows also hold their old places, which have an index.
CREATE FUNCTION disk_findings(change change) RETURNS SETOF finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	request CONSTANT snowflake_private.request := change.request;
	brief_rewrite CONSTANT text := '10 MB';
BEGIN
	RETURN QUERY
	WITH rewritten (id, growth) AS (
		SELECT relation, 4 * count(*) + 30 * request.is_online::integer
		FROM unnest(change.holders) WHERE is_narrow AND (bytes > 0 OR request.task <> 'convert') GROUP BY relation
		UNION ALL
		SELECT relation, 4 FROM unnest(change.dependents) WHERE is_relation),
	sized AS MATERIALIZED (
		SELECT pg_total_relation_size(id) AS present,
			   (SELECT int8(growth * greatest(reltuples, 0)) FROM pg_class WHERE oid = id) AS added
		FROM rewritten)
	SELECT CASE WHEN request.is_online THEN 'copy_space' ELSE 'disk_space' END,
		   NULL::regclass, NULL::oid, NULL::integer,
		   ARRAY[pg_size_pretty(sum(present + added)), pg_size_pretty(max(present + added))]
	FROM sized WHERE request.task <> 'convert' HAVING count(*) > 0
	UNION ALL
	-- This stops reading sizes once there are enough.
	SELECT 'long_rewrite', NULL, NULL, NULL, ARRAY[brief_rewrite]
	WHERE request.task = 'convert' AND EXISTS (
		SELECT FROM (SELECT sum(present) OVER (ROWS UNBOUNDED PRECEDING) FROM sized) AS running (total)
		WHERE total > pg_size_bytes(brief_rewrite));
END $$;
COMMENT ON FUNCTION disk_findings IS 'the disk space that a widening needs, or that a conversion rewrites too much';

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
