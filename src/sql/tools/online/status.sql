-- How far a whole call is, and for whom it waits.
--
-- Any connection can read pg_locks, and a transaction's locks end with it, however it ends.  So each step tells these
-- figures in the keys of shared advisory locks.  Above its lower 48 bits, which hold the value, a key has 0x7360 plus
-- the place of a column of status().  Each process that is waited for has a key of its own, whose place is 7.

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

-- Between two steps a call has no lock at all, and for longer if it removes large files then.  So this looks again
-- while any connection may be at that point.  Of several calls, it shows one that does not wait for another.
CREATE FUNCTION status(OUT pid integer, OUT tables_done integer, OUT tables_total integer, OUT bytes_done bigint,
	OUT bytes_total bigint, OUT time_left interval, OUT waiting_for integer[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	began_at CONSTANT timestamptz := clock_timestamp();
	figures bigint[];
BEGIN
	LOOP
		WITH call (process, told) AS MATERIALIZED (
			SELECT l.pid, array_agg(((classid::bigint & 65535) << 32) + objid::bigint ORDER BY classid, objid)
			FROM pg_locks l
			WHERE (locktype, objsubid, mode) = ('advisory', 1, 'ShareLock')
			  AND classid::bigint >> 19 = x'7360'::bigint >> 3
			  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
			GROUP BY l.pid HAVING count(DISTINCT classid::bigint >> 16) >= 6)
		SELECT process, told INTO pid, figures FROM call WHERE cardinality(told) >= 6 + told[6]
		ORDER BY pg_blocking_pids(process) && ARRAY(SELECT other.process FROM call other), process LIMIT 1;
		EXIT WHEN FOUND;

		PERFORM pg_stat_clear_snapshot();
		PERFORM FROM pg_stat_activity a
		WHERE datname = current_database() AND usesysid IS NOT NULL AND a.pid <> pg_backend_pid()
		  AND coalesce(state, 'active') = 'active' AND clock_timestamp() - began_at < CASE
				WHEN query ~* '^\s*CALL' AND a.pid NOT IN (SELECT l.pid FROM pg_locks l WHERE l.pid IS NOT NULL)
				THEN interval '5s' ELSE interval '100ms' END;
		EXIT WHEN NOT FOUND;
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
