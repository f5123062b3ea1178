-- How far a whole call is, and for whom it waits.
--
-- Any connection can read pg_locks, and a transaction's locks end with it, however it ends.  So each step tells these
-- figures in the keys of shared advisory locks.  Above its lower 48 bits, which hold the value, a key has 0x7360 plus
-- the place of a column of status().  Each process that is waited for has a key of its own, whose place is 7.
--
-- Between two steps a call has none of those locks, and for longer if it removes large files then.  So it bridges that
-- gap with a lock of its session, whose place is 0.  A cancel there leaves that behind, so its value is the time.

CREATE FUNCTION add_efforts(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run.tally.efforts := ARRAY(
		WITH known AS (SELECT e FROM unnest((run.tally).efforts) e WHERE is_done OR relation IN (
			SELECT h.relation FROM unnest(run.queue) h))
		TABLE known
		UNION ALL
		SELECT (oid, relispartition, pg_table_size(oid), pg_indexes_size(oid), NULL, false)::snowflake_private.effort
		FROM pg_class
		WHERE oid IN (SELECT relation FROM unnest(run.queue) EXCEPT SELECT (e).relation FROM known));
END $$;
COMMENT ON FUNCTION add_efforts IS 'have a run''s tally cover the tables that are done, and those of its queue';

-- What a table has when the run comes to it was done by an earlier call, and says nothing of the speed.
CREATE FUNCTION credit(INOUT run run, tables regclass[], copied double precision, indexed double precision,
	is_finished boolean DEFAULT false)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tally snowflake_private.tally := run.tally;
BEGIN
	SELECT array_agg((relation, is_partition, row_bytes, index_bytes, coalesce(now_done, bytes_done),
					  is_done OR is_finished AND now_done IS NOT NULL)::snowflake_private.effort),
		   tally.earlier + coalesce(sum(now_done) FILTER (WHERE bytes_done IS NULL), 0)
	INTO tally.efforts, tally.earlier
	FROM unnest(tally.efforts),
		 int8(CASE WHEN relation = ANY (tables) THEN copied * row_bytes + indexed * index_bytes END) AS now_done;
	run.tally := tally;
END $$;
COMMENT ON FUNCTION credit IS 'note which shares of these tables'' rows and indexes are done';

-- Beside its bytes, a table takes about as long as 4 MB do.  Time spent in waiting is left out.
CREATE FUNCTION count_progress(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	table_bytes CONSTANT bigint := pg_size_bytes('4 MB');
	now CONSTANT timestamptz := clock_timestamp();
	awaited CONSTANT integer[] := ARRAY(SELECT DISTINCT unnest(
		run.awaited || CASE WHEN NOT (run.wait).is_granted THEN snowflake_private.processes((run.wait).holders) END));
	tally snowflake_private.tally := run.tally;
	total record;
	seconds bigint;
BEGIN
	tally.busy_time := tally.busy_time + CASE awaited WHEN '{}' THEN now - tally.counted_at ELSE '0' END;
	tally.counted_at := now;
	SELECT count(*) FILTER (WHERE is_done AND NOT is_partition) AS tables_done,
		   count(*) FILTER (WHERE NOT is_partition) AS tables,
		   coalesce(sum(bytes_done), 0)::bigint AS bytes_done,
		   coalesce(sum(row_bytes + index_bytes), 0)::bigint AS bytes,
		   count(*) FILTER (WHERE is_done) * table_bytes AS overhead_done, count(*) * table_bytes AS overhead
	INTO total FROM unnest(tally.efforts);
	seconds := ceil(extract(epoch FROM tally.busy_time)
		* (total.bytes + total.overhead - total.bytes_done - total.overhead_done)
		/ nullif(greatest(total.bytes_done + total.overhead_done - tally.earlier, 0), 0));

	tally.figures := ARRAY(
		SELECT (x'7360'::bigint + least(place, 7) << 48) + least(value, x'FFFFFFFFFFFF'::bigint)
		FROM unnest(ARRAY[total.tables_done, total.tables, total.bytes_done, total.bytes, coalesce(seconds + 1, 0),
						  cardinality(awaited)] || awaited::bigint[]) WITH ORDINALITY AS figure (value, place));
	IF now - tally.noticed_at >= interval '10s' THEN
		RAISE NOTICE 'widening: % of % tables, % of %, %', total.tables_done, total.tables,
			pg_size_pretty(total.bytes_done), pg_size_pretty(total.bytes), concat(
				coalesce('about ' || seconds * interval '1s', 'an unknown time'), ' left',
				', waiting for process ' || nullif(array_to_string(awaited, ', '), ''));
		tally.noticed_at := now;
	END IF;
	run.tally := tally;
END $$;
COMMENT ON FUNCTION count_progress IS 'work the figures out after a step, and tell the caller every ten seconds';

CREATE FUNCTION show_status(figures bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM pg_try_advisory_xact_lock_shared(unnest(figures));
END $$;
COMMENT ON FUNCTION show_status IS 'tell other connections those figures until the transaction ends';

CREATE FUNCTION bridge_gap(INOUT bridge bigint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF bridge IS NULL THEN
		bridge := (x'7360'::bigint << 48) + extract(epoch FROM clock_timestamp())::bigint;
		bridge := CASE WHEN pg_try_advisory_lock_shared(bridge) THEN bridge END;
	ELSE
		PERFORM pg_advisory_unlock_shared(bridge);
		bridge := NULL;
	END IF;
END $$;
COMMENT ON FUNCTION bridge_gap IS 'take that lock and return its key, or with a key give it back';

-- This looks again while a call is between two steps.  Of several calls, it shows one that does not wait for another.
CREATE FUNCTION status(OUT pid integer, OUT tables_done integer, OUT tables_total integer, OUT bytes_done bigint,
	OUT bytes_total bigint, OUT time_left interval, OUT waiting_for integer[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	longest_gap CONSTANT integer := 5;
	figures bigint[];
	is_in_gap boolean;
BEGIN
	LOOP
		WITH held AS MATERIALIZED (
			SELECT l.pid AS process, classid::bigint >> 16 & 7 AS place,
				   ((classid::bigint & 65535) << 32) + objid::bigint AS value
			FROM pg_locks l
			WHERE (locktype, objsubid, mode) = ('advisory', 1, 'ShareLock')
			  AND classid::bigint >> 19 = x'7360'::bigint >> 3
			  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())),
		call (process, told) AS MATERIALIZED (
			SELECT process, array_agg(value ORDER BY place) FROM held WHERE place > 0
			GROUP BY process HAVING count(*) FILTER (WHERE place < 7) = 6)
		SELECT process, told, gap.is_open INTO pid, figures, is_in_gap
		FROM (SELECT EXISTS (SELECT FROM held WHERE place = 0
								AND abs(extract(epoch FROM clock_timestamp()) - value) < longest_gap)) AS gap (is_open)
			 LEFT JOIN call ON cardinality(told) >= 6 + told[6]
		ORDER BY pg_blocking_pids(process) && ARRAY(SELECT other.process FROM call other), process LIMIT 1;
		EXIT WHEN pid IS NOT NULL OR NOT is_in_gap;
		PERFORM pg_sleep_for(interval '2ms');
	END LOOP;

	tables_done := figures[1];
	tables_total := figures[2];
	bytes_done := figures[3];
	bytes_total := figures[4];
	time_left := (nullif(figures[5], 0) - 1) * interval '1s';
	waiting_for := ARRAY(SELECT DISTINCT unnest(figures[7:]::integer[] || pg_blocking_pids(pid)) ORDER BY 1);
END $$;
COMMENT ON FUNCTION status IS 'what a running call last told, or NULLs';
