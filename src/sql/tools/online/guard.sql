-- SERIALIZABLE remembers what was read in locks on the table, and those go with the old table.  A transaction from
-- before the swap could then write what another has read, with no conflict.  So if there were such locks, a trigger on
-- the new table fails those transactions.  It is removed when they have ended.

CREATE FUNCTION serializable_readers(tbl regclass, OUT there_were boolean, OUT one_is_running boolean)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	WITH held AS MATERIALIZED (SELECT mode, database, relation, virtualtransaction, virtualxid FROM pg_locks)
	SELECT count(*) > 0, count(*) FILTER (WHERE virtualtransaction IN (SELECT virtualxid FROM held)) > 0
	INTO there_were, one_is_running
	FROM held
	WHERE mode = 'SIReadLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
	  AND relation = ANY (tbl::oid || ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = tbl));
END $$;
COMMENT ON FUNCTION serializable_readers IS 'whether SERIALIZABLE still keeps track of reads of a table';

-- A transaction is older than the swap if its snapshot does not show the trigger.  In a restored dump, all see it.
CREATE FUNCTION guard_creation(tbl regclass, home name) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN snowflake_private.trigger_function(home, $sql$
		IF current_setting('transaction_isolation') = 'serializable'
			AND NOT EXISTS (SELECT FROM pg_trigger WHERE (tgrelid, tgname) = (TG_RELID, TG_NAME))
		THEN
			RAISE 'could not serialize access, since table % was widened during this transaction', TG_RELID::regclass
			USING ERRCODE = 'serialization_failure', HINT = 'The transaction might succeed if retried.';
		END IF;$sql$) || format($sql$
		CREATE TRIGGER %1$s BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %2$s EXECUTE FUNCTION %1$s.%1$s();
		ALTER TABLE %2$s ENABLE ALWAYS TRIGGER %1$s;$sql$, home, tbl);
END $$;
COMMENT ON FUNCTION guard_creation IS 'the statements that make a work schema''s function the new table''s guard';

-- The trigger that logs is one for each row.
CREATE FUNCTION guarded_since(tbl regclass) RETURNS xid
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT xmin FROM pg_trigger
			WHERE tgrelid = tbl AND snowflake_private.is_work_name(tgname) AND tgtype & 1 = 0 LIMIT 1);
END $$;
COMMENT ON FUNCTION guarded_since IS 'the transaction that put a guard on a table, or NULL';

CREATE FUNCTION await_guard(INOUT run run, tbl regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	swap CONSTANT xid := snowflake_private.guarded_since(tbl);
BEGIN
	IF swap IS NULL THEN
		run.snapshots := NULL;
	ELSE
		run := snowflake_private.await_snapshots(run, swap);
	END IF;
END $$;
COMMENT ON FUNCTION await_guard IS 'look whether a table''s guard, if it has one, has done its job';
