-- Two things that a transaction knows go with the old table, so a trigger guards those that began before the swap.  It
-- is removed when they have ended.
--
-- SERIALIZABLE remembers reads in locks on the table.  Without those, a transaction could write what another has read,
-- with no conflict.  So the guard fails it.
--
-- SET CONSTRAINTS remembers a name as the triggers that it stood for.  Nothing tells which ones a transaction had
-- deferred, so the guard defers all that were made again.  They are checked at its commit.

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

-- A transaction at SERIALIZABLE is older than the swap if its snapshot does not show the trigger.  Others are if they
-- began within the lease, which the call ends once the swap has committed.  Neither holds in a restored dump.
--
-- A foreign key is also checked for a write to its other table, so that gets the trigger too, with a second argument.
CREATE FUNCTION guard_creation(tbl regclass, home name, had_serializable_readers boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	creation CONSTANT text :=
		'CREATE TRIGGER %1$s BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %2$s EXECUTE FUNCTION %1$s.%1$s(%3$s);';
	names text[];
	neighbours oid[];
BEGIN
	SELECT array_agg(DISTINCT format('%s.%I', connamespace::regnamespace, conname)) FILTER (WHERE conparentid = 0),
		   array_agg(DISTINCT other) FILTER (WHERE other <> tbl)
	INTO names, neighbours
	FROM pg_constraint, unnest(ARRAY[conrelid, confrelid]) AS other
	WHERE oid = ANY (ARRAY(SELECT tgconstraint FROM pg_trigger WHERE tgrelid = tbl
						   UNION ALL SELECT oid FROM pg_constraint WHERE conrelid = tbl))
	  AND condeferrable AND NOT condeferred;
	IF names IS NULL AND NOT had_serializable_readers THEN
		RETURN NULL;
	END IF;

	RETURN concat(
		snowflake_private.trigger_function(home, format($sql$
			DECLARE
				deferrable_name text;
			BEGIN
				IF TG_ARGV[0]::boolean AND current_setting('transaction_isolation') = 'serializable'
					AND NOT EXISTS (SELECT FROM pg_trigger WHERE (tgrelid, tgname) = (TG_RELID, TG_NAME))
				THEN
					RAISE 'could not serialize access, since table %% was widened meanwhile', TG_RELID::regclass USING
						ERRCODE = 'serialization_failure', HINT = 'The transaction might succeed if retried.';
				ELSIF %s THEN
					FOREACH deferrable_name IN ARRAY %L::text[] LOOP
						BEGIN
							EXECUTE format('SET CONSTRAINTS %%s DEFERRED', deferrable_name);
						EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN
							NULL;		-- it has been dropped or renamed
						END;
					END LOOP;
				END IF;
			END;$sql$, snowflake_private.lease_condition(home, 'now()'::text), coalesce(names, '{}'))),
		format(creation, home, tbl, had_serializable_readers::text),
		format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %s;', tbl, home),
		(SELECT string_agg(format(creation, home, oid::regclass, 'false, linked'), ' ') FROM pg_class
		 WHERE oid = ANY (neighbours) AND has_table_privilege(oid, 'TRIGGER')
		   AND has_schema_privilege(relnamespace, 'USAGE')));
END $$;
COMMENT ON FUNCTION guard_creation IS 'the statements that make a work schema''s function a guard, if one is needed';

-- The trigger that logs has no argument.
CREATE FUNCTION guarded_since(tbl regclass) RETURNS xid
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT xmin FROM pg_trigger
			WHERE tgrelid = tbl AND snowflake_private.is_work_name(tgname) AND tgnargs > 0 LIMIT 1);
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
		run := snowflake_private.await_snapshots(run, swap, true);
	END IF;
END $$;
COMMENT ON FUNCTION await_guard IS 'look whether a table''s guard, if it has one, has done its job';

CREATE FUNCTION note_swap(tbl regclass) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM snowflake_private.set_lease(home, interval '1ms'),
			snowflake_private.record_phase(home, 'waiting'::text, 1::double precision)
	FROM snowflake_private.work_schemas() WHERE relation = tbl AND snowflake_private.guarded_since(tbl) IS NOT NULL;
END $$;
COMMENT ON FUNCTION note_swap IS 'tell a table''s guard, if it has one, that its swap has committed';
