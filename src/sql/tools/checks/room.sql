-- The room that a change needs, on disk and in the lock table.

-- The old files stay until the commit.  Each row grows by about four bytes for a column, and its indexes as much.  A
-- copy's rows also hold their old places, which have an index, and a tenth more is for sorting.  An entry of the log
-- takes about 80 bytes with its index.
CREATE FUNCTION disk_findings(change change) RETURNS SETOF finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	request CONSTANT snowflake_private.request := change.request;
	queue CONSTANT snowflake_private.holder[] := snowflake_private.in_swap_order(change.holders);
	brief_rewrite CONSTANT text := '10 MB';
	entry_bytes CONSTANT integer := 100;
	empty_work CONSTANT bigint := pg_size_bytes('1 MB');
BEGIN
	RETURN QUERY
	WITH rewritten (unit, id, growth) AS (
		SELECT unit, relation, 4 * count(*) + 30 * request.is_online::integer
		FROM unnest(queue) WHERE bytes > 0 OR request.task <> 'convert' GROUP BY unit, relation
		UNION ALL
		SELECT NULL, relation, 4 FROM unnest(change.dependents) WHERE is_relation AND NOT request.is_online
		UNION ALL
		SELECT top, d.relation, 4
		FROM snowflake_private.units(queue), snowflake_private.table_dependents(members, true) d
		WHERE d.is_relation AND request.is_online AND EXISTS (SELECT FROM pg_class WHERE relkind = 'm')),
	sized AS MATERIALIZED (
		SELECT unit, growth, pg_total_relation_size(id) AS present,
			   (SELECT greatest(reltuples, 0) FROM pg_class WHERE oid = id) AS row_count
		FROM rewritten)
	SELECT 'disk_space', NULL::regclass, NULL::oid, NULL::integer,
		   ARRAY[pg_size_pretty(sum(present + int8(growth * row_count)))]
	FROM sized WHERE request.task <> 'convert' AND NOT request.is_online HAVING count(*) > 0
	UNION ALL
	SELECT 'copy_space', NULL, NULL, NULL, ARRAY[
		pg_size_pretty(sum(needed)), pg_size_pretty(max(needed)), entry_bytes::text]
	FROM (SELECT int8(sum(1.1 * (present + growth * row_count) + empty_work * sign(present)))
		  FROM sized GROUP BY unit) AS swap (needed)
	WHERE request.is_online HAVING count(*) > 0
	UNION ALL
	-- This stops reading sizes once there are enough.
	SELECT 'long_rewrite', NULL, NULL, NULL, ARRAY[brief_rewrite]
	WHERE request.task = 'convert' AND EXISTS (
		SELECT FROM (SELECT sum(present) OVER (ROWS UNBOUNDED PRECEDING) FROM sized) AS running (total)
		WHERE total > pg_size_bytes(brief_rewrite));
END $$;
COMMENT ON FUNCTION disk_findings IS 'the disk space that a widening needs, or that a conversion rewrites too much';

-- The lock table can grow a little beyond its size, at the cost of everyone else.  The details are those of a finding:
-- the need, the room, and a value of max_locks_per_transaction that is enough.
CREATE FUNCTION lock_room(needed bigint, OUT slots integer, OUT details text[])
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	connections CONSTANT integer := (
		SELECT sum(current_setting(setting)::integer) FROM unnest(
			'{max_connections,max_prepared_transactions,max_worker_processes,max_wal_senders}'::text[]) AS setting);
BEGIN
	slots := connections * current_setting('max_locks_per_transaction')::integer;
	details := ARRAY[needed, slots, (needed / connections / 64 + 2) * 64]::text[];
END $$;
COMMENT ON FUNCTION lock_room IS 'how many locks the server is sized for, and what to say if that is too few';

-- Every object that is dropped or created stays locked until the commit.  A rewrite makes a second table with its row
-- types and TOAST table, and a foreign key has four triggers, and is rebuilt once for each end.
CREATE FUNCTION lock_findings(holders holder[], dependents dependent[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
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
	SELECT CASE WHEN needed > 3 * room.slots THEN 'no_lock_room' ELSE 'little_lock_room' END,
		   NULL::regclass, NULL::oid, NULL::integer, room.details
	FROM snowflake_private.lock_room(needed) AS room WHERE needed > room.slots;
END $$;
COMMENT ON FUNCTION lock_findings IS 'whether the server has room for the locks of a conversion';

-- A swap drops each foreign key with its four triggers, and locks the table at its other end.  Each partition at either
-- end has a share in the key.  There is no room to spare, since the application goes on.  PostgreSQL takes one to three
-- milliseconds to drop such an object and to create it again.
CREATE FUNCTION swap_size_findings(top regclass, objects dependent[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	many_objects CONSTANT integer := 100;
BEGIN
	RETURN QUERY
	WITH cost (times, locks) AS (
		SELECT CASE WHEN k.oid IS NULL THEN (is_relation AND relation <> top OR relation IS NULL)::integer
					WHEN snowflake_private.is_vouched_for(id) THEN referencing * referenced
					ELSE referencing + referenced - 1 END,
			   CASE WHEN c.relkind IN ('r', 'p') THEN 10 ELSE 7 END
		FROM unnest(objects) LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (catalog, id)
			 LEFT JOIN pg_constraint k ON (k.tableoid, k.oid, contype) = (catalog, id, 'f'), LATERAL (
			SELECT (SELECT count(*) FROM pg_partition_tree(conrelid) WHERE level > 0) + 1,
				   (SELECT count(*) FROM pg_partition_tree(confrelid) WHERE level > 0) + 1
			) AS trees (referencing, referenced)),
	size AS (SELECT sum(times) AS rebuilt, int8(sum(greatest(times * locks, 2)) + 30) AS needed FROM cost)
	SELECT 'no_swap_room', 'pg_class'::regclass, top::oid, 0, room.details
	FROM size, snowflake_private.lock_room(needed) AS room WHERE needed > room.slots
	UNION ALL
	SELECT 'long_swap', 'pg_class'::regclass, top::oid, 0, ARRAY[rebuilt::text] FROM size WHERE rebuilt >= many_objects;
END $$;
COMMENT ON FUNCTION swap_size_findings IS 'whether a swap that makes these objects again is too large, or takes long';
