-- The steps that take the first table of a run's queue from its start to its swap.

-- Settings that the statements make end with this function.  Each of their joins looks a few rows up.
CREATE FUNCTION perform(run run, statements text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
SET row_security = on SET enable_seqscan = off SET enable_mergejoin = off SET enable_hashjoin = off AS $$
BEGIN
	PERFORM snowflake_private.run_statements(statements, (run.request).search_path);
END $$;
COMMENT ON FUNCTION perform IS 'run the statements of a step';

-- A step tries only briefly, since other calls wait for it, and the log has to be replayed between tries at a swap.
CREATE FUNCTION lock_for_step(INOUT run run, locks lock[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run.wait := snowflake_private.acquire_locks(run.wait, locks, interval '200ms');
END $$;
COMMENT ON FUNCTION lock_for_step IS 'try for a step''s locks; if they are not granted, the step comes again';

CREATE FUNCTION plan_again(INOUT run run)
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run := snowflake_private.next_table(run);
	run.queue := NULL;
	run.needs_plan := true;
END $$;
COMMENT ON FUNCTION plan_again IS 'forget a plan that the database has outgrown';

-- The table is locked while its rows are read, but not while an index is built: DDL that waited so long would hold up
-- the application.
CREATE FUNCTION definition_is_unchanged(tbl regclass, home name) RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	EXECUTE format('LOCK TABLE %s IN ACCESS SHARE MODE', tbl);
	RETURN (snowflake_private.sound_job(tbl)).home IS NOT DISTINCT FROM home;
END $$;
COMMENT ON FUNCTION definition_is_unchanged IS 'lock a table against DDL, and say whether its copy still fits';

-- Rows beyond the pages that are counted here are all in the log.
CREATE FUNCTION start_copy(INOUT run run, tbl regclass, widened name[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	removal CONSTANT text[] := ARRAY(SELECT snowflake_private.work_removal(tbl));
BEGIN
	run := snowflake_private.lock_for_step(run, snowflake_private.lock_list(
		ARRAY[tbl], CASE removal WHEN '{}' THEN 'SHARE ROW EXCLUSIVE' ELSE 'ACCESS EXCLUSIVE' END));
	IF NOT (run.wait).is_granted THEN
		RETURN;
	END IF;

	run.home := 'snowflake_widen_' || right(gen_random_uuid()::text, 12);
	PERFORM snowflake_private.perform(
		run, removal || ARRAY(SELECT snowflake_private.copy_creation(tbl, run.home, widened)));
	EXECUTE format('INSERT INTO %1$s.%1$s_job (fingerprint, columns, pages) VALUES ($1, $2, $3)', run.home)
	USING snowflake_private.fingerprint(tbl, run.home), widened,
		  pg_relation_size(tbl) / current_setting('block_size')::integer;
	IF removal <> '{}' THEN
		RAISE NOTICE 'widening %: its earlier copy no longer fits, and is made again', tbl;
	END IF;
	run := snowflake_private.show_phase(run, 'copying'::text, 0::double precision);
END $$;
COMMENT ON FUNCTION start_copy IS 'make a table''s empty copy in place of any other, and start to log';

CREATE FUNCTION next_table(INOUT run run)
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run.queue := ARRAY(SELECT h FROM unnest(run.queue) h WHERE relation <> (run.queue[1]).relation);
	run.home := NULL;
	run.phase := NULL;
	run.replayed_at := NULL;
	run.older_snapshots := NULL;
	run.postponed := 0;
END $$;
COMMENT ON FUNCTION next_table IS 'take the first table off the queue';

-- What can be is worked out before the application is stopped.  A bulk write that has come since the last replay is
-- left to the next one, so that the application does not wait for it.
CREATE FUNCTION try_swap(INOUT run run, tbl regclass, holders holder[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	most_changes CONSTANT integer := 1000 * 1.03 ^ least(run.postponed, 120);
	dependents snowflake_private.dependent[];
	locks snowflake_private.lock[];
	routines oid[];
	is_behind boolean;
BEGIN
	BEGIN
		PERFORM snowflake_private.set_lock_timeout((run.wait).longest_try);
		dependents := ARRAY(SELECT snowflake_private.table_dependents(tbl));
		routines := ARRAY(SELECT snowflake_private.stale_routines(holders, dependents));
		locks := snowflake_private.change_locks(ARRAY[tbl], dependents,
			ARRAY(SELECT id FROM snowflake_private.belongings(tbl) WHERE catalog = 'pg_constraint'::regclass),
			ARRAY(SELECT sequence FROM snowflake_private.owned_sequences(tbl)));
		RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
	EXCEPTION WHEN SQLSTATE 'SF000' THEN
		run.replayed_at := NULL;
	END;

	run := snowflake_private.lock_for_step(run, locks);
	IF NOT (run.wait).is_granted OR NOT snowflake_private.definition_is_unchanged(tbl, run.home) THEN
		RETURN;
	END IF;
	EXECUTE format('SELECT true FROM %s OFFSET $1 LIMIT 1', snowflake_private.backlog(run.home))
	INTO is_behind USING most_changes;
	IF is_behind THEN
		RAISE lock_not_available;
	END IF;

	run.unanalyzed := snowflake_private.swap(tbl, run, holders, routines);
	run.request.tables := array_replace((run.request).tables, tbl, run.unanalyzed);
	RAISE NOTICE 'widening %: swapped', run.unanalyzed;
	run := snowflake_private.next_table(run);
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
	run.postponed := run.postponed + 1;
	run.wait := snowflake_private.give_way(run.wait);
END $$;
COMMENT ON FUNCTION try_swap IS 'swap a table whose copy has caught up';

-- A copy has caught up while replays commit within a quarter of a second of their start.  Snapshots from before then
-- would miss rows of the copy, so the swap waits until they have ended.  A replay that a crash loses is made again.
CREATE FUNCTION catch_up(INOUT run run, tbl regclass, holders holder[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	has_caught_up CONSTANT boolean := (clock_timestamp() - run.replayed_at < interval '250ms') IS TRUE;
BEGIN
	IF has_caught_up AND NOT run.swap THEN
		run := snowflake_private.next_table(snowflake_private.show_phase(run, 'ready'::text, 1::double precision));
		RETURN;
	END IF;
	run.older_snapshots := CASE WHEN has_caught_up THEN snowflake_private.open_snapshots(run.older_snapshots) END;
	run := snowflake_private.show_phase(
		run,
		CASE WHEN run.older_snapshots = '{}' THEN 'swapping' WHEN has_caught_up THEN 'waiting' ELSE 'replaying' END,
		has_caught_up::integer::double precision);

	IF run.older_snapshots IS DISTINCT FROM '{}' THEN
		-- The wait for snapshots does not count as one for locks.
		IF has_caught_up THEN
			run.wait.ends_at := (run.wait).ends_at + (clock_timestamp() - run.replayed_at);
		END IF;
		run.replayed_at := clock_timestamp();
		run.rest := CASE WHEN has_caught_up THEN interval '20ms' END;
		PERFORM snowflake_private.perform(
			run, ARRAY['SET LOCAL synchronous_commit = off;', snowflake_private.replay(tbl, run.home)])
		WHERE snowflake_private.definition_is_unchanged(tbl, run.home);
	ELSIF snowflake_private.is_blocked(holders, (run.request).path) THEN
		run := snowflake_private.plan_again(run);
	ELSE
		run := snowflake_private.try_swap(run, tbl, holders);
	END IF;
END $$;
COMMENT ON FUNCTION catch_up IS 'replay the log, or swap if it is time to';

CREATE FUNCTION table_step(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	batch_pages CONSTANT integer := 512;
	tbl CONSTANT regclass := (run.queue[1]).relation;
	holders CONSTANT snowflake_private.holder[] := ARRAY(SELECT h FROM unnest(run.queue) h WHERE relation = tbl);
	widened CONSTANT name[] := ARRAY(SELECT column_name FROM unnest(holders) ORDER BY 1);
	job CONSTANT record := snowflake_private.sound_job(tbl);
	builds integer;
BEGIN
	IF job.columns IS DISTINCT FROM widened THEN
		IF EXISTS (SELECT FROM unnest(holders) WHERE (column_name, column_type) NOT IN (
					SELECT attname, atttypid::regtype FROM pg_attribute WHERE attrelid = tbl)) THEN
			run := snowflake_private.plan_again(run);
		ELSIF run.home NOT IN (SELECT home FROM snowflake_private.work_schemas()) AND run.home IS NOT NULL THEN
			RAISE 'the widening of table % was given up', tbl USING
				ERRCODE = 'object_not_in_prerequisite_state',
				DETAIL = 'Another connection has aborted it, or has started to widen other columns.',
				HINT = 'Make the call again to start anew.';
		ELSIF run.home IS NOT NULL OR snowflake_private.is_blocked(holders, (run.request).path) THEN
			run := snowflake_private.plan_again(run);
		ELSE
			run := snowflake_private.start_copy(run, tbl, widened);
		END IF;
		RETURN;
	END IF;

	run.home := job.home;
	IF job.copied < job.pages THEN
		run := snowflake_private.show_phase(run, 'copying'::text, job.copied::double precision / job.pages);
		run.rest := run.pause;
		PERFORM snowflake_private.perform(
			run, ARRAY[snowflake_private.batch(tbl, run.home, job.copied, least(job.copied + batch_pages, job.pages))])
		WHERE snowflake_private.definition_is_unchanged(tbl, run.home);
		RETURN;
	END IF;

	builds := cardinality(snowflake_private.builds(tbl, run.home, widened));
	IF job.built < builds THEN
		run := snowflake_private.show_phase(run, 'indexing'::text, job.built::double precision / builds);
		-- The second build is a replay.
		IF job.built <> 1 OR snowflake_private.definition_is_unchanged(tbl, run.home) THEN
			PERFORM snowflake_private.perform(run, ARRAY[
				(snowflake_private.builds(tbl, run.home, widened))[job.built + 1],
				format('UPDATE %1$s.%1$s_job SET built = %s;', run.home, job.built + 1)]);
		END IF;
	ELSE
		run := snowflake_private.catch_up(run, tbl, holders);
	END IF;
END $$;
COMMENT ON FUNCTION table_step IS 'do the next step for the first table of the queue';
