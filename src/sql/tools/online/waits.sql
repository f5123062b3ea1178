-- Waiting for other transactions, with no lock held.  Each function looks once, and has the step come again.

-- A transaction can import an older snapshot from one that is about to end, so the list is made a second time.
-- With takes_all, this waits for all open transactions instead, also those that have no snapshot at the moment.
CREATE FUNCTION await_snapshots(INOUT run run, horizon xid, takes_all boolean DEFAULT false)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	wait snowflake_private.snapshot_wait := run.snapshots;
	standbys integer[];
BEGIN
	IF wait.horizon IS DISTINCT FROM horizon THEN
		wait := ROW(horizon, clock_timestamp(), NULL::text[], false, false);
	END IF;
	wait.older := snowflake_private.open_snapshots(wait.older, horizon, takes_all);
	IF wait.older = '{}' AND NOT (wait.is_second_list OR takes_all) THEN
		wait.older := snowflake_private.open_snapshots(NULL::text[], horizon);
		wait.is_second_list := true;
	END IF;
	standbys := CASE WHEN takes_all THEN '{}' ELSE snowflake_private.standbys_with_snapshots(horizon) END;
	wait.is_over := wait.older = '{}' AND standbys = '{}';

	run.snapshots := wait;
	run.awaited := snowflake_private.processes(wait.older) || standbys;
	run.rest := CASE WHEN NOT wait.is_over THEN least(
		interval '100ms' + interval '5ms' * coalesce(cardinality((run.unit).members), 0),
		clock_timestamp() - wait.began_at) END;
END $$;
COMMENT ON FUNCTION await_snapshots IS 'look whether all snapshots that do not see this transaction have ended';

-- A dump reads the catalogs under its snapshot and only then locks the tables, so none may be dropped in between.
CREATE FUNCTION await_dumps(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run.awaited := snowflake_private.running_dumps();
	run.rest := CASE WHEN run.awaited <> '{}' THEN interval '100ms' END;
END $$;
COMMENT ON FUNCTION await_dumps IS 'look whether a dump is running';

-- A dump also prints views and bodies as they are now, whatever its snapshot shows.
CREATE FUNCTION yield_to_dumps() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF snowflake_private.running_dumps() <> '{}' THEN
		RAISE lock_not_available;
	END IF;
END $$;
COMMENT ON FUNCTION yield_to_dumps IS 'undo a step that has dropped or replaced objects, if a dump has begun meanwhile';

-- A dump that begins just as such a step commits would print definitions that name work which it lacks.  So the step
-- also drops an empty table from an earlier one, which all open snapshots have to show by then.  That dump then fails
-- as it locks its tables, as it does at a swap.
CREATE FUNCTION lay_tripwire(INOUT run run, tbl regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run.tripwire := snowflake_private.new_home();
	PERFORM snowflake_private.perform(run, ARRAY[
		snowflake_private.home_creation(tbl, run.tripwire),
		format('CREATE TABLE %1$s.%1$s_tripwire () USING heap;', run.tripwire),
		snowflake_private.handing_over(tbl, run.tripwire, ARRAY['TABLE %1$s.%1$s_tripwire'])]);
END $$;
COMMENT ON FUNCTION lay_tripwire IS 'make that table';

CREATE FUNCTION tripwire_horizon(run run) RETURNS xid
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT xmin FROM pg_class WHERE oid = snowflake_private.work_relation(run.tripwire, '_tripwire'::text));
END $$;
COMMENT ON FUNCTION tripwire_horizon IS 'the transaction that made it, or NULL if there is none';

CREATE FUNCTION await_tripwire(INOUT run run, tbl regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	horizon CONSTANT xid := snowflake_private.tripwire_horizon(run);
BEGIN
	IF horizon IS NULL THEN
		run := snowflake_private.lay_tripwire(run, tbl);
		run.rest := interval '0';
	ELSE
		run.awaited := run.awaited
			|| snowflake_private.processes(snowflake_private.open_snapshots(NULL::text[], horizon));
		run.rest := CASE WHEN run.awaited <> '{}' THEN interval '20ms' END;
	END IF;
END $$;
COMMENT ON FUNCTION await_tripwire IS 'have the step come again until there is one that all snapshots show';

CREATE FUNCTION pull_tripwire(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM snowflake_private.set_lock_timeout((run.wait).longest_try);
	PERFORM snowflake_private.perform(run, ARRAY['DROP SCHEMA IF EXISTS ' || run.tripwire || ' CASCADE;']);
	PERFORM snowflake_private.yield_to_dumps();
	run.tripwire := NULL;
END $$;
COMMENT ON FUNCTION pull_tripwire IS 'drop it, unless a dump is running';
