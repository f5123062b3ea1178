-- The statements that bring a copy up to date.  They run under the caller's search_path.
--
-- A move takes a row of the copy from its old place to a new one, with the values that the table has there.  With no
-- old place it is an insert, and with no new place a delete.  A replay works its moves out from the logged places, and
-- the mirror from one transaction's changes.

-- The log only grows, and its index leads to the transactions that the last replay could not see, so a replay takes
-- the same time however many there have been.
CREATE FUNCTION unreplayed(home name) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN format($sql$
		SELECT old_place, new_place FROM %1$s.%1$s_log
		WHERE xid OPERATOR(pg_catalog.>=) (SELECT pg_catalog.pg_snapshot_xmax(replayed) FROM %1$s.%1$s_job)
		   OR xid OPERATOR(pg_catalog.=) ANY (ARRAY(SELECT pg_catalog.pg_snapshot_xip(replayed) FROM %1$s.%1$s_job))
		$sql$, home);
END $$;
COMMENT ON FUNCTION unreplayed IS 'a query for the entries of a log that no replay has seen';

-- The members that lack most come last, so that a round of replays ends with all as fresh as it can.
CREATE FUNCTION read_backlog(homes name[], most integer, OUT backlog backlog)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	EXECUTE format($sql$
		SELECT max(changes), array_agg(place ORDER BY changes) FILTER (WHERE changes > 0), min(failure),
			   (array_agg(replay ORDER BY age(replay)))[1], bool_and(is_mirrored)
		FROM (%s) AS member (place, changes, failure, replay, is_mirrored)$sql$, (
		SELECT string_agg(format($sql$
			SELECT %2$s, count(*), min(failure), (SELECT xmin FROM %1$s.%1$s_job), %4$s FROM (
				SELECT failure FROM %1$s.%1$s_pending UNION ALL SELECT NULL FROM (%3$s) AS logged LIMIT $1) AS part
			$sql$, home, place, snowflake_private.unreplayed(home), snowflake_private.lease_condition(home)),
			'UNION ALL')
		FROM unnest(homes) WITH ORDINALITY AS given (home, place)))
	INTO backlog.changes, backlog.behind, backlog.failure, backlog.last_replay, backlog.is_mirrored USING most;
END $$;
COMMENT ON FUNCTION read_backlog IS 'how far these copies are behind, counting no more than so many changes for each';

-- This is for the time under a swap's locks, since it takes a fifth as long to plan.
CREATE FUNCTION has_changes_since(homes name[], seen pg_snapshot, OUT has_changes boolean)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	EXECUTE (SELECT format('SELECT EXISTS (%s)', string_agg(format(
				'SELECT FROM %1$s.%1$s_pending UNION ALL SELECT FROM %1$s.%1$s_log WHERE xid >= $1 OR xid = ANY ($2)',
				home), ' UNION ALL '))
			 FROM unnest(homes) AS home)
	INTO has_changes USING pg_snapshot_xmax(seen), ARRAY(SELECT pg_snapshot_xip(seen));
END $$;
COMMENT ON FUNCTION has_changes_since IS 'whether copies that lacked nothing under this snapshot lack something now';

-- This follows a WITH query move (target, old_place, new_place), where the target is the row's ctid in the copy.
-- Several stale rows may have the same old place, since the table uses its places again.
--
-- Each part counts the rows of the one before, so that the deletes come first and the inserts last.  Another order
-- could violate a unique index.  A long value that has not changed is taken from the copy itself, which leaves it where
-- it is stored.
CREATE FUNCTION moving(tbl regclass, home name, goes_on text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT format($sql$
		deleted AS (
			DELETE FROM %1$s.%1$s c USING move m
			WHERE c.ctid OPERATOR(pg_catalog.=) m.target AND m.new_place IS NULL AND %3$s
			RETURNING m.old_place, m.new_place),
		updated AS (
			UPDATE %1$s.%1$s c SET (%4$s, snowflake_widen_place) = (%6$s, t.ctid)
			FROM move m JOIN ONLY %2$s t ON t.ctid OPERATOR(pg_catalog.=) m.new_place
			WHERE c.ctid OPERATOR(pg_catalog.=) m.target AND %3$s
			  AND (SELECT pg_catalog.count(*) FROM deleted) OPERATOR(pg_catalog.>=) 0
			RETURNING m.old_place, m.new_place),
		inserted AS (
			INSERT INTO %1$s.%1$s AS c (%4$s, snowflake_widen_place)
			SELECT %5$s, t.ctid FROM move m JOIN ONLY %2$s t ON t.ctid OPERATOR(pg_catalog.=) m.new_place
			WHERE m.old_place IS NULL AND %3$s
			  AND (SELECT pg_catalog.count(*) FROM (TABLE deleted UNION ALL TABLE updated) d) OPERATOR(pg_catalog.>=) 0
			RETURNING NULL::pg_catalog.tid, c.snowflake_widen_place)
		INSERT INTO %1$s.%1$s_pending (old_place, new_place)
		SELECT m.old_place, m.new_place FROM move m
		EXCEPT ALL (TABLE deleted UNION ALL TABLE updated UNION ALL TABLE inserted);$sql$,
			home, tbl, goes_on,
			string_agg(quote_ident(column_name), ', ' ORDER BY ordinality),
			string_agg('t.' || quote_ident(column_name), ', ' ORDER BY ordinality),
			string_agg(format(
				CASE WHEN may_be_long AND NOT is_widened
					 THEN 'CASE WHEN pg_catalog.record_image_eq(ROW(c.%1$I), ROW(t.%1$I)) THEN c.%1$I ELSE t.%1$I END'
					 ELSE 't.%I' END, column_name), ', ' ORDER BY ordinality))
		FROM snowflake_private.copied_columns(tbl, home) WITH ORDINALITY WHERE NOT is_generated);
END $$;
COMMENT ON FUNCTION moving IS 'the end of a statement that moves rows while a condition holds; the rest stay pending';

-- A stale row of the copy is updated from a new row of the table that has the same IDs and unique values.  Any pair
-- would give the right rows.  These share their long values most often, and updating them violates no constraint.
--
-- A crash may lose a replay, which is then made again.  With row security off, a policy that hides rows is an error.
CREATE FUNCTION replay(tbl regclass, home name, time_limit interval) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	pairing CONSTANT text := (
		SELECT format('ROW(%s)::pg_catalog.text', string_agg('r.' || quote_ident(column_name), ', '))
		FROM snowflake_private.copied_columns(tbl, home) WHERE is_widened OR is_constrained);
BEGIN
	RETURN format($sql$
		SET LOCAL synchronous_commit = off;
		SET LOCAL row_security = off;
		WITH taken AS (DELETE FROM %1$s.%1$s_pending RETURNING old_place, new_place),
		noted AS (UPDATE %1$s.%1$s_job SET replayed = pg_catalog.pg_current_snapshot()),
		changed AS MATERIALIZED (
			SELECT DISTINCT e.place FROM (%3$s UNION ALL TABLE taken) AS entry,
				 LATERAL (VALUES (old_place), (new_place)) AS e (place)),
		version (key, target, old_place, new_place) AS (
			SELECT %4$s, r.ctid, changed.place, NULL::pg_catalog.tid
			FROM changed JOIN %1$s.%1$s r ON r.snowflake_widen_place OPERATOR(pg_catalog.=) changed.place
			UNION ALL
			SELECT %4$s, NULL, NULL, r.ctid
			FROM changed JOIN ONLY %2$s r ON r.ctid OPERATOR(pg_catalog.=) changed.place),
		move (target, old_place, new_place) AS MATERIALIZED (
			SELECT pg_catalog.max(target), pg_catalog.max(old_place), pg_catalog.max(new_place)
			FROM (SELECT *, pg_catalog.row_number() OVER (PARTITION BY key COLLATE pg_catalog."C", target IS NULL)
				  FROM version) AS numbered (key, target, old_place, new_place, turn)
			GROUP BY key COLLATE pg_catalog."C", turn),
		%5$s$sql$, home, tbl, snowflake_private.unreplayed(home), pairing,
		snowflake_private.moving(tbl, home, format('pg_catalog.clock_timestamp() OPERATOR(pg_catalog.<) %L',
												   coalesce(clock_timestamp() + time_limit, 'infinity'))));
END $$;
COMMENT ON FUNCTION replay IS 'the statements that bring a copy up to date, or as far as they get within a time limit';
