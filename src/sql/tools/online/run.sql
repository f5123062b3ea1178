-- An online widening, an adoption or an abort, as a series of steps, each in a transaction of its own.
--
-- A step looks at the database to see what comes next, so the same call goes on after any interruption, and two calls
-- at once share the work.  The tables are taken one at a time (table.sql, catch_up.sql), and then planned for
-- again, until none is narrow.  Then leftovers are removed, foreign keys validated, and the keys' sequences widened.
-- An adoption then converts the keys (convert.sql).

CREATE FUNCTION plan_step(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
	request snowflake_private.request := run.request;
	change snowflake_private.change;
BEGIN
	IF request.tables IS NOT NULL THEN
		SELECT coalesce(array_agg(id), '{}'), array_agg(id::text) INTO request.tables, run.table_names
		FROM unnest(request.tables, run.table_names) AS given (tbl, table_name),
			 coalesce((SELECT oid::regclass FROM pg_class WHERE oid = tbl), to_regclass(table_name)) AS id
		WHERE id IS NOT NULL;
	END IF;
	change := snowflake_private.resolve(request);
	PERFORM snowflake_private.approve(change);

	run.request := request;
	run.queue := snowflake_private.in_swap_order(change.holders);
	run.needs_plan := run.swap AND cardinality(run.queue) > 0;
	run.sequences := CASE WHEN run.swap THEN change.sequences END;
	run.keys := ARRAY(SELECT h FROM unnest(change.holders) h
					  WHERE takes_default AND NOT run.needs_plan ORDER BY family::text COLLATE "C");
	run.versions := CASE WHEN cardinality(run.keys) > 0 THEN change.versions END;
END $$;
COMMENT ON FUNCTION plan_step IS 'find what is left to widen, or refuse the call';

-- Rows that were loaded with triggers off may break a key that counted as valid.
CREATE FUNCTION validate_key(run run, tbl regclass, key_name name, own_comment text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	validation CONSTANT text := format('ALTER TABLE %s VALIDATE CONSTRAINT %I;', tbl, key_name);
	detail text;
BEGIN
	RAISE NOTICE 'widening %: validating %', tbl, quote_ident(key_name);
	PERFORM snowflake_private.perform(
		run, ARRAY[format('COMMENT ON CONSTRAINT %I ON %s IS %L;', key_name, tbl, own_comment)]);
	BEGIN
		PERFORM snowflake_private.perform(run, ARRAY[
			'SET LOCAL enable_seqscan = on; SET LOCAL enable_mergejoin = on; SET LOCAL enable_hashjoin = on;',
			validation]);
	EXCEPTION WHEN foreign_key_violation THEN
		GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
		RAISE WARNING 'foreign key % of table % stays NOT VALID, since old rows break it',
			quote_ident(key_name), tbl USING
			ERRCODE = 'foreign_key_violation', DETAIL = detail, HINT = 'Mend those rows, and run ' || validation;
	END;
END $$;
COMMENT ON FUNCTION validate_key IS 'validate a foreign key after its swaps, and take its mark off';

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
		run := snowflake_private.lock_for_step(run, snowflake_private.lock_list(
			ARRAY(SELECT tgrelid::regclass FROM pg_trigger WHERE tgname = leftover.home), 'ACCESS EXCLUSIVE'::text));
		PERFORM snowflake_private.perform(run, CASE WHEN leftover.relation IS NULL
			THEN ARRAY[format('DROP SCHEMA %s CASCADE;', leftover.home)]
			ELSE ARRAY(SELECT snowflake_private.work_removal(leftover.relation)) END)
		WHERE (run.wait).is_granted;
	ELSIF key.id IS NOT NULL THEN
		PERFORM snowflake_private.validate_key(run, key.relation, key.key_name, key.own_comment);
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
		IF is_abort AND EXISTS (SELECT FROM snowflake_private.progress()) THEN
			RAISE WARNING 'unfinished work of other roles is left' USING
				HINT = 'snowflake_widen_progress() shows it. Make the call as the owner of those tables.';
		END IF;
	END IF;
END $$;
COMMENT ON FUNCTION finishing_step IS 'do the next of the steps that follow the swaps';

-- These are a full disk, and the errors that a row can cause: by its values, by a constraint, or by its size.
CREATE FUNCTION ends_copy(home name, state text) RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN state = '53100' OR state ~ '^(22|23|54)' AND (snowflake_private.shown_phase(home)).phase <> 'swapping';
END $$;
COMMENT ON FUNCTION ends_copy IS 'whether an error means that a copy cannot be finished';

-- The log would go on growing for a copy that cannot be finished.  The steps that follow remove the rest of the work.
CREATE FUNCTION give_up_copy(INOUT run run, state text, message text, detail text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tbl CONSTANT regclass := (run.queue[1]).relation;
	failure CONSTANT snowflake_private.failure :=
		ROW(tbl, state, replace(message, '"' || run.home || '"', tbl::text), detail);
BEGIN
	PERFORM snowflake_private.perform(run, ARRAY[format('DROP TABLE %1$s.%1$s;', run.home)]);
	run.queue := NULL;
	run.sequences := NULL;
	run.needs_plan := false;
	run.failure := failure;
END $$;
COMMENT ON FUNCTION give_up_copy IS 'drop a copy that has met an error, and have the run end with that error';

-- The advisory key spells "snow" and "wide".
CREATE FUNCTION step(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	exposed regclass;
	tbl regclass;
	detail text;
BEGIN
	PERFORM pg_sleep_for(run.rest);
	run.rest := NULL;
	-- The time for locks starts anew after any step that has not missed one.
	IF (run.wait).is_granted IS NOT FALSE THEN
		run.wait := snowflake_private.new_lock_wait((run.request).search_path, true);
	END IF;
	run.wait.is_granted := NULL;
	PERFORM pg_advisory_xact_lock(1936617335, 2003395685);

	exposed := snowflake_private.former_owners_copy();
	IF exposed IS NOT NULL THEN
		PERFORM snowflake_private.perform(run, ARRAY[format('DROP TABLE %s CASCADE;', exposed)]);
	ELSIF run.unanalyzed IS NOT NULL THEN
		PERFORM snowflake_private.note_swap(run.unanalyzed);
		-- Only now does it have its statistics objects and targets.
		PERFORM snowflake_private.perform(
			run, ARRAY(SELECT format('ANALYZE %s;', run.unanalyzed) FROM pg_class WHERE oid = run.unanalyzed));
		run.unanalyzed := NULL;
	ELSIF cardinality(run.queue) > 0 THEN
		run := snowflake_private.table_step(run);
	ELSIF run.needs_plan THEN
		run := snowflake_private.plan_step(run);
	ELSE
		run := snowflake_private.finishing_step(run);
	END IF;

	IF NOT (run.wait).is_granted THEN
		run.wait := snowflake_private.give_way(run.wait);
	END IF;
EXCEPTION
	WHEN lock_not_available OR deadlock_detected THEN
		run.wait := snowflake_private.give_way(run.wait);
	WHEN OTHERS OR query_canceled THEN
		GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
		tbl := (run.queue[1]).relation;
		IF SQLSTATE = 'XX000' AND snowflake_private.is_ddl_conflict(SQLERRM) THEN
			run.wait := snowflake_private.give_way(run.wait);
			RETURN;
		ELSIF SQLSTATE <> '57014' AND tbl IS NOT NULL AND snowflake_private.may_alter(tbl) IS NOT TRUE THEN
			-- The table was dropped during this step, or has got another owner.
			run := snowflake_private.plan_again(run);
			RETURN;
		END IF;

		run.home := (snowflake_private.sound_job(tbl)).home;
		PERFORM snowflake_private.set_lease(run.home, interval '0');
		IF snowflake_private.ends_copy(run.home, SQLSTATE) IS NOT TRUE THEN
			RAISE;
		END IF;
		run := snowflake_private.give_up_copy(run, SQLSTATE, SQLERRM, detail);
END $$;
COMMENT ON FUNCTION step IS 'do a run''s next step, and say what follows';

CREATE FUNCTION new_run(request request, pause interval, swap boolean, OUT run run)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run := snowflake_private.next_table(run);
	PERFORM snowflake_private.check_table(tbl, request.task) FROM unnest(request.tables) AS tbl;
	run.request := request;
	run.table_names := request.tables::text[];
	run.pause := pause;
	run.swap := swap IS NOT FALSE;
	run.needs_plan := request.task <> 'abort';
END $$;
COMMENT ON FUNCTION new_run IS 'a run before its first step';

-- COMMIT always fails inside an EXCEPTION block.  Its message differs inside a transaction block, so compare the two.
CREATE FUNCTION check_own_transaction(complaint text) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	EXECUTE 'DO ''BEGIN COMMIT; END''';
EXCEPTION WHEN invalid_transaction_termination THEN
	IF SQLERRM = complaint THEN
		RAISE 'this call cannot run inside a transaction block' USING
			ERRCODE = 'active_sql_transaction',
			DETAIL = 'It commits as it goes.',
			HINT = 'Send the CALL by itself, with autocommit on. '
				   'Only snowflake_widen() with online => false, which locks the tables, can be part of a transaction.';
	END IF;
END $$;
COMMENT ON FUNCTION check_own_transaction IS 'refuse a caller that cannot commit, by the answer to its COMMIT';

-- A procedure that commits can have no settings.  A step has to see what was committed while it waited for a lock.
CREATE PROCEDURE drive(run run) LANGUAGE plpgsql AS $$
BEGIN
	BEGIN
		PERFORM 'PRAGMA:disable:check';
		COMMIT;
	EXCEPTION WHEN invalid_transaction_termination THEN
		PERFORM snowflake_private.check_own_transaction(SQLERRM);
	END;

	WHILE run.is_done IS NOT TRUE LOOP
		COMMIT;
		SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
		run := snowflake_private.step(run);
	END LOOP;
	COMMIT;		-- so that a procedure which goes on has its own isolation level again
END $$;
COMMENT ON PROCEDURE drive IS 'do all the steps of a run';
