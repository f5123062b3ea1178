-- Taking many locks among an application's transactions.

-- No order avoids deadlocks with every application: an INSERT locks its table before the one that it references, and
-- a transaction often does the reverse.  So a lock that does not come at once makes this give all of them back, and
-- wait for that one while it holds none.  It stays ahead of the others from then on, so that the order comes to be the
-- application's, if that has one.  A rest lets the application catch up, since a backlog would defeat the next attempt
-- too.  The last attempt waits for each lock as the caller's lock_timeout allows, and so can end in a deadlock.
CREATE FUNCTION take_locks(locks text[]) RETURNS void
LANGUAGE plpgsql STRICT AS $$
DECLARE
	attempts CONSTANT integer := 100;
	patience CONSTANT pg_catalog.text := pg_catalog.current_setting('lock_timeout');
	wanted pg_catalog.text;
	is_patient boolean;
BEGIN
	FOR attempt IN 1 .. attempts LOOP
		BEGIN
			is_patient := true;
			EXECUTE locks[1];
			is_patient := attempt OPERATOR(pg_catalog.=) attempts;
			PERFORM pg_catalog.set_config('lock_timeout', CASE WHEN is_patient THEN patience ELSE '50ms' END, true);
			FOREACH wanted IN ARRAY locks LOOP
				EXECUTE wanted;
			END LOOP;
			PERFORM pg_catalog.set_config('lock_timeout', patience, true);
			RETURN;
		EXCEPTION WHEN lock_not_available THEN
			IF is_patient THEN
				RAISE;
			END IF;
			locks := pg_catalog.array_prepend(wanted, pg_catalog.array_remove(locks, wanted));
			PERFORM pg_catalog.pg_sleep(0.05);
		END;
	END LOOP;
END $$;
COMMENT ON FUNCTION take_locks IS 'run these statements that lock, giving way to the application';

-- Attaching, detaching and dropping a partition also lock the tables at the other ends of its foreign keys.
-- The member is the parent itself, one of its partitions, or NULL.  What the caller may not lock is left to the DDL.
CREATE FUNCTION lock_family(parent regclass, member regclass, partner_mode text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	members CONSTANT oid[] := ARRAY(SELECT snowflake_private.table_tree(parent));
	owner CONSTANT regrole := (SELECT relowner FROM pg_class WHERE oid = parent);
BEGIN
	-- A role that may only write rows can take these locks, and would be refused only once it had stopped everyone.
	IF NOT pg_has_role(owner, 'USAGE') THEN
		RAISE 'must be owner of table %', parent USING
			ERRCODE = 'insufficient_privilege',
			DETAIL = 'The call would change its partitions.',
			HINT = format('Call it as %s.', owner);
	END IF;

	PERFORM snowflake_private.take_locks(array_agg(format('LOCK TABLE %s IN %s MODE', id, mode) ORDER BY rank, id))
	FROM (SELECT 1, member, 'ACCESS EXCLUSIVE'
		  UNION
		  SELECT 2, partner::regclass, partner_mode FROM pg_constraint, unnest(ARRAY[conrelid, confrelid]) AS partner
		  WHERE contype = 'f' AND conparentid = 0 AND ARRAY[conrelid, confrelid] && members
			AND partner <> ALL (members)) AS wanted (rank, id, mode)
		 JOIN pg_class ON oid = id
	WHERE has_table_privilege(id, 'UPDATE, DELETE, TRUNCATE') AND has_schema_privilege(relnamespace, 'USAGE');
END $$;
COMMENT ON FUNCTION lock_family IS 'lock a member of a partitioned table, and the tables that foreign keys link it to';
