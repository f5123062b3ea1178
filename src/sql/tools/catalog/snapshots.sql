-- The snapshots that other connections hold.

-- Vacuum's does not matter.  Nor does that of a call which only waits for snapshots itself, and says so with a shared
-- advisory lock whose key spells "snow" and "wait".
CREATE FUNCTION open_snapshots(among text[]) RETURNS text[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM pg_stat_clear_snapshot();
	RETURN ARRAY(
		WITH held AS MATERIALIZED (TABLE pg_locks)
		SELECT l.virtualxid FROM held l JOIN pg_stat_activity a USING (pid)
		WHERE l.virtualxid = l.virtualtransaction AND (l.virtualxid = ANY (among)) IS NOT FALSE
		  AND a.backend_xmin IS NOT NULL AND a.datname = current_database() AND a.usesysid IS NOT NULL
		  AND pid <> pg_backend_pid() AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
		  AND pid NOT IN (SELECT pid FROM held WHERE (locktype, classid, objid) = ('advisory', 1936617335, 2002872692)
												 AND pid IS NOT NULL));
END $$;
COMMENT ON FUNCTION open_snapshots IS 'the other transactions of this database that have a snapshot: all, or of these';
