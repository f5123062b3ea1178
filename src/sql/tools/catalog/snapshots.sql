-- The snapshots that other connections hold.

-- After the swap, a snapshot sees the copy as it was when the snapshot was taken.  Vacuum's does not matter.
CREATE FUNCTION open_snapshots(among text[]) RETURNS text[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY(
		SELECT l.virtualxid FROM pg_locks l JOIN pg_stat_activity a USING (pid)
		WHERE l.virtualxid = l.virtualtransaction AND (l.virtualxid = ANY (among)) IS NOT FALSE
		  AND a.backend_xmin IS NOT NULL AND a.datname = current_database() AND a.usesysid IS NOT NULL
		  AND pid <> pg_backend_pid() AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum));
END $$;
COMMENT ON FUNCTION open_snapshots IS 'the other transactions of this database that have a snapshot: all, or of these';
