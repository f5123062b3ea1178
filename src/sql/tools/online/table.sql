-- The steps that take a member of a unit from its start to a finished copy.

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

-- The table is locked while its rows are read, but not while an index is built: DDL that waited so long would hold up
-- the application.
CREATE FUNCTION definition_is_unchanged(tbl regclass, home name) RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	EXECUTE format('LOCK TABLE ONLY %s IN ACCESS SHARE MODE', tbl);
	RETURN (snowflake_private.sound_job(tbl)).home IS NOT DISTINCT FROM home;
END $$;
COMMENT ON FUNCTION definition_is_unchanged IS 'lock a table against DDL, and say whether its copy still fits';

-- Rows beyond the pages that are counted here are all in the log.
CREATE FUNCTION start_copy(INOUT run run, tbl regclass, widened name[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	removal CONSTANT text[] := ARRAY(SELECT snowflake_private.work_removal(tbl));
	home CONSTANT name := snowflake_private.new_home();
BEGIN
	run := snowflake_private.await_guard(run, tbl);
	IF NOT (run.snapshots).is_over THEN
		RETURN;
	END IF;
	run := snowflake_private.lock_for_step(run, ARRAY[
		(tbl, CASE removal WHEN '{}' THEN 'SHARE ROW EXCLUSIVE' ELSE 'ACCESS EXCLUSIVE' END)::snowflake_private.lock]);
	IF NOT (run.wait).is_granted THEN
		RETURN;
	END IF;

	PERFORM snowflake_private.perform(run, removal || snowflake_private.home_creation(tbl, home)
		|| ARRAY(SELECT snowflake_private.table_creation(tbl, home, widened))
		|| snowflake_private.log_creation(tbl, home));
	EXECUTE format('INSERT INTO %1$s.%1$s_job (fingerprint, columns, pages) VALUES ($1, $2, $3)', home)
	USING snowflake_private.fingerprint(tbl, home), widened,
		  pg_relation_size(tbl) / current_setting('block_size')::integer;
	IF removal <> '{}' THEN
		RAISE NOTICE 'widening %: its earlier copy no longer fits, and is made again', tbl;
	END IF;
	run.unit.homes[run.built + 1] := home;
	run := snowflake_private.show_phase(run, 'copying'::text, 0::double precision);
	run := snowflake_private.credit(run, ARRAY[tbl], 0::double precision, 0::double precision);
END $$;
COMMENT ON FUNCTION start_copy IS 'make a table''s empty copy in place of any other, and start to log';

CREATE FUNCTION lacking_copy_step(INOUT run run, tbl regclass, widened name[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	known CONSTANT name := (run.unit).homes[run.built + 1];
BEGIN
	IF snowflake_private.has_other_types((run.unit).holders) THEN
		run := snowflake_private.plan_again(run);
	ELSIF known NOT IN (SELECT home FROM snowflake_private.work_namespaces()) AND known IS NOT NULL THEN
		RAISE 'the widening of table % was given up', tbl USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'Another connection has aborted it, or has started to widen other columns.',
			HINT = 'Make the call again to start anew.';
	ELSIF known IS NOT NULL
		OR (run.unit).is_checked IS NOT TRUE AND snowflake_private.is_blocked((run.unit).holders, (run.request).path)
	THEN
		run := snowflake_private.plan_again(run);
	ELSE
		run.unit.is_checked := true;
		run := snowflake_private.start_copy(run, tbl, widened);
	END IF;
END $$;
COMMENT ON FUNCTION lacking_copy_step IS 'start a member''s copy, unless the plan no longer holds';

CREATE FUNCTION member_step(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	batch_pages CONSTANT integer := 512;
	tbl CONSTANT regclass := (run.unit).members[run.built + 1];
	widened CONSTANT name[] := snowflake_private.widened_columns((run.unit).holders, tbl);
	job CONSTANT record := snowflake_private.sound_job(tbl);
	builds text[];
	share double precision;
BEGIN
	IF job.columns IS DISTINCT FROM widened THEN
		run := snowflake_private.lacking_copy_step(run, tbl, widened);
		RETURN;
	END IF;

	run.unit.homes[run.built + 1] := job.home;
	-- Release 1.2 named that column after the schema.
	PERFORM snowflake_private.perform(
		run, ARRAY[format('ALTER TABLE %1$s.%1$s RENAME %1$s TO snowflake_widen_place;', job.home)])
	FROM pg_attribute WHERE (attrelid, attname) = (snowflake_private.work_relation(job.home, ''::text), job.home);

	IF job.copied < job.pages THEN
		share := job.copied::double precision / job.pages;
		run := snowflake_private.show_phase(run, 'copying'::text, share);
		run := snowflake_private.credit(run, ARRAY[tbl], share, 0::double precision);
		run.rest := run.pause;
		PERFORM snowflake_private.perform(
			run, ARRAY[snowflake_private.batch(tbl, job.home, job.copied, least(job.copied + batch_pages, job.pages))])
		WHERE snowflake_private.definition_is_unchanged(tbl, job.home);
		RETURN;
	ELSIF snowflake_private.work_relation(job.home, '_pending'::text) IS NULL THEN
		IF snowflake_private.definition_is_unchanged(tbl, job.home) THEN
			PERFORM snowflake_private.perform(run, ARRAY[snowflake_private.pending_creation(tbl, job.home)]);
			EXECUTE format('UPDATE %1$s.%1$s_job SET fingerprint = $1', job.home)
			USING snowflake_private.fingerprint(tbl, job.home);
		END IF;
		RETURN;
	END IF;

	builds := snowflake_private.builds(tbl, job.home, widened);
	share := job.built::double precision / cardinality(builds);
	run := snowflake_private.credit(run, ARRAY[tbl], 1::double precision, share);
	IF share = 1 THEN
		run.built := run.built + 1;
		RETURN;
	END IF;
	run := snowflake_private.show_phase(run, 'indexing'::text, share);
	-- The second build is a replay.
	IF job.built <> 1 OR snowflake_private.definition_is_unchanged(tbl, job.home) THEN
		PERFORM snowflake_private.perform(run, ARRAY[
			builds[job.built + 1], format('UPDATE %1$s.%1$s_job SET built = %s;', job.home, job.built + 1)]);
	END IF;
END $$;
COMMENT ON FUNCTION member_step IS 'do the next step for the first member that is not built, or count it as built';
