-- The steps that end a run, once no table is left to swap.

CREATE FUNCTION raise_failure(failure failure) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF failure.state = '53100' THEN
		RAISE '%', failure.message USING
			ERRCODE = 'disk_full',
			DETAIL = 'The copy that did not fit was removed, to leave room for the application.',
			HINT = 'Add the disk space that snowflake_widen_plan() asks for, and make the call again.';
	END IF;
	RAISE 'cannot copy table %: %', failure.relation, failure.message USING
		ERRCODE = failure.state,
		DETAIL = ltrim(failure.detail || ' The table is as it was, and its copy was removed.'),
		HINT = 'Mend that row or constraint and call again, or pass online => false.';
END $$;
COMMENT ON FUNCTION raise_failure IS 'end a run whose copy was given up';

CREATE FUNCTION remove_work(INOUT run run, home name, relation regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run := snowflake_private.await_dumps(run);
	IF run.awaited = '{}' THEN
		run := snowflake_private.lock_for_step(run, ARRAY(
			SELECT (tgrelid, 'ACCESS EXCLUSIVE')::snowflake_private.lock FROM pg_trigger
			WHERE tgname = home ORDER BY tgrelid));
		PERFORM snowflake_private.perform(run, CASE WHEN relation IS NULL
			THEN ARRAY[format('DROP SCHEMA %s CASCADE;', home)]
			ELSE ARRAY(SELECT snowflake_private.work_removal(relation)) END)
		WHERE (run.wait).is_granted;
	END IF;
END $$;
COMMENT ON FUNCTION remove_work IS 'drop a work schema, or all those of a table';

CREATE FUNCTION finishing_step(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	is_abort CONSTANT boolean := (run.request).task = 'abort';
	leftover CONSTANT record := snowflake_private.leftover(is_abort);
	key record;
BEGIN
	SELECT * INTO key FROM (SELECT * FROM snowflake_private.unvalidated_keys() ORDER BY id OFFSET 0) AS oldest_first
	WHERE snowflake_private.may_alter(relation) LIMIT 1;
	run := snowflake_private.await_guard(run, leftover.relation);

	IF leftover.home IS NOT NULL AND (run.snapshots).is_over IS NOT FALSE THEN
		run := snowflake_private.remove_work(run, leftover.home, leftover.relation);
	ELSIF key.id IS NOT NULL THEN
		PERFORM snowflake_private.validation_step(run, key.id, key.relation, key.key_name);
	ELSIF cardinality(run.sequences) > 0 THEN
		run := snowflake_private.lock_for_step(
			run, snowflake_private.lock_list(run.sequences[:1], 'ACCESS EXCLUSIVE'::text));
		IF (run.wait).is_granted THEN
			PERFORM snowflake_private.perform(run, ARRAY(SELECT statement FROM snowflake_private.table_lines(
				'{}'::snowflake_private.holder[], run.sequences[:1])));
			run.sequences := run.sequences[2:];
		END IF;
	ELSIF (run.failure).state IS NOT NULL THEN
		PERFORM snowflake_private.raise_failure(run.failure);
	ELSIF cardinality(run.keys) > 0 THEN
		run := snowflake_private.convert_step(run);
	ELSIF leftover.home IS NULL THEN
		run.is_done := true;
		IF EXISTS (SELECT FROM snowflake_private.parkings() WHERE pg_has_role(owner, 'USAGE')) THEN
			RAISE WARNING 'old objects that were parked for a materialized view are still in use' USING
				HINT = 'Drop what uses them in the schemas snowflake_widen_*, and make the call again.';
		END IF;
		IF is_abort AND EXISTS (SELECT FROM snowflake_private.progress()) THEN
			RAISE WARNING 'unfinished work of other roles is left' USING
				HINT = 'snowflake_widen_progress() shows it. Make the call as the owner of those tables.';
		END IF;
	END IF;
END $$;
COMMENT ON FUNCTION finishing_step IS 'do the next of the steps that follow the swaps';
