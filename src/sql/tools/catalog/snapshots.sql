-- The snapshots that other connections hold.

-- Two tools would otherwise wait for each other's snapshots.  At READ COMMITTED, a tool takes a new one for whatever it
-- reads next.  The key spells "snow" and "wait", and the caller gives the lock back by a rollback.
CREATE FUNCTION mark_as_waiting() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM pg_advisory_xact_lock_shared(1936617335, 2002872692)
	WHERE current_setting('transaction_isolation') LIKE 'read%';
END $$;
COMMENT ON FUNCTION mark_as_waiting IS 'tell other tools that this connection''s snapshot does not matter';

-- Vacuum's does not matter, nor does that of a tool which is marked as waiting.  A horizon is a transaction, and leaves
-- out the snapshots that are sure to see it, unless they are a dump's.  With takes_all, any transaction counts.
CREATE FUNCTION open_snapshots(among text[], horizon xid DEFAULT NULL, takes_all boolean DEFAULT false) RETURNS text[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM pg_stat_clear_snapshot();
	RETURN ARRAY(
		WITH held AS MATERIALIZED (TABLE pg_locks)
		SELECT l.virtualxid FROM held l JOIN pg_stat_activity a USING (pid)
		WHERE l.virtualxid = l.virtualtransaction AND (l.virtualxid = ANY (among)) IS NOT FALSE
		  AND a.datname = current_database() AND a.usesysid IS NOT NULL
		  AND (takes_all OR a.backend_xmin IS NOT NULL
			   AND (age(a.backend_xmin) >= age(horizon) OR a.application_name = 'pg_dump') IS NOT FALSE)
		  AND pid <> pg_backend_pid() AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
		  AND pid NOT IN (SELECT pid FROM held WHERE (locktype, classid, objid) = ('advisory', 1936617335, 2002872692)
												 AND pid IS NOT NULL));
END $$;
COMMENT ON FUNCTION open_snapshots IS 'the other transactions of this database that have a snapshot: all, or of these';

-- Only hot_standby_feedback tells of them.  It goes to the standby's slot if there is one.
CREATE FUNCTION standbys_with_snapshots(horizon xid) RETURNS integer[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(
		SELECT pid
		FROM (SELECT pid, backend_xmin FROM pg_stat_replication JOIN pg_stat_activity USING (pid, backend_xmin)
			  WHERE datid IS NULL
			  UNION ALL
			  SELECT active_pid, xmin FROM pg_replication_slots WHERE active AND slot_type = 'physical'
			 ) AS oldest (pid, id)
		WHERE age(id) >= age(horizon));
END $$;
COMMENT ON FUNCTION standbys_with_snapshots IS 'the senders to standbys whose snapshots may not see this transaction';

CREATE FUNCTION running_dumps() RETURNS integer[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM pg_stat_clear_snapshot();
	RETURN ARRAY(SELECT pid FROM pg_stat_activity
				 WHERE (datname, application_name) = (current_database(), 'pg_dump') AND backend_xmin IS NOT NULL);
END $$;
COMMENT ON FUNCTION running_dumps IS 'the processes in which pg_dump has a snapshot of this database';

CREATE FUNCTION processes(transactions text[]) RETURNS integer[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(SELECT pid FROM pg_locks WHERE virtualxid = ANY (transactions) AND virtualxid = virtualtransaction);
END $$;
COMMENT ON FUNCTION processes IS 'the processes of these virtual transactions, if they are still open';
