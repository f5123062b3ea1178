-- The steps that take the first table of a run's queue from its start to a finished copy.

-- Settings that the statements make end with this function.  Each of their joins looks a few rows up.
CREATE FUNCTION perform(run run, statements text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning
SET row_security = on SET enable_seqscan = off SET enable_mergejoin = off SET enable_hashjoin = off AS $$
BEGIN
	PERFORM snowflake_private.run_statements(statements, (run.request).search_path);
END $$;
COMMENT ON FUNCTION perform IS 'run the statements of a step';

-- A step tries only briefly, since other calls wait for it, and a copy may fall behind between tries at its swap.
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
	run := snowflake_private.await_guard(run, tbl);
	IF NOT (run.snapshots).is_over THEN
		RETURN;
	END IF;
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
	run.replay_time := NULL;
	run.has_caught_up := false;
	run.snapshots := NULL;
	run.patience := interval '2s';
	run.setbacks := 0;
	run.setback_cause := NULL;
	run.insists := false;
END $$;
COMMENT ON FUNCTION next_table IS 'take the first table off the queue';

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
	ELSIF snowflake_private.work_relation(run.home, '_pending'::text) IS NULL THEN
		IF snowflake_private.definition_is_unchanged(tbl, run.home) THEN
			PERFORM snowflake_private.perform(run, ARRAY[snowflake_private.pending_creation(tbl, run.home)]);
			EXECUTE format('UPDATE %1$s.%1$s_job SET fingerprint = $1', run.home)
			USING snowflake_private.fingerprint(tbl, run.home);
		END IF;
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
