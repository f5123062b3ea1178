-- An online widening, an adoption or an abort, as a series of steps, each in a transaction of its own.
--
-- A step looks at the database to see what comes next, so the same call goes on after any interruption, and two calls
-- at once share the work.  The units are taken one at a time (unit.sql), and then planned for again, until none is
-- narrow.  What a swap leaves undone comes before all else, whichever call made it: materialized views, and the bodies
-- of routines.  In the end, leftovers are removed, foreign keys validated, and the keys' sequences widened.  An
-- adoption then converts the keys (convert.sql).
--
-- A second column that a trigger fills would need no copy.  But it writes about five times the WAL, fires the users'
-- triggers, and changes the order of the columns.  Small tables are copied too, since a rewrite would show them empty
-- to older snapshots.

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
	run := snowflake_private.add_efforts(run);
END $$;
COMMENT ON FUNCTION plan_step IS 'find what is left to widen, or refuse the call';

-- These are a full disk, and the errors that a row can cause: by its values, by a constraint, or by its size.
CREATE FUNCTION ends_copy(home name, state text) RETURNS boolean
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN state = '53100' OR state ~ '^(22|23|54)' AND (snowflake_private.shown_phase(home)).phase <> 'swapping';
END $$;
COMMENT ON FUNCTION ends_copy IS 'whether an error means that a copy cannot be finished';

-- The logs would go on growing for copies that cannot be finished.  The steps that follow remove the rest of the work.
CREATE FUNCTION give_up_copies(INOUT run run, state text, message text, detail text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tbl regclass;
	home name;
BEGIN
	FOR tbl, home IN
		SELECT member, h.home FROM unnest((run.unit).members) AS member, snowflake_private.homes(member) h
	LOOP
		message := replace(message, '"' || home || '"', tbl::text);
		PERFORM snowflake_private.perform(run, ARRAY[format('DROP TABLE IF EXISTS %1$s.%1$s;', home)]);
	END LOOP;
	run.failure := ROW((run.queue[1]).unit, state, message, detail)::snowflake_private.failure;
	run := snowflake_private.next_unit(run);
	run.queue := NULL;
	run.sequences := NULL;
	run.needs_plan := false;
END $$;
COMMENT ON FUNCTION give_up_copies IS 'drop a unit''s copies after an error, and have the run end with that error';

CREATE FUNCTION next_step(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	exposed CONSTANT regclass := snowflake_private.former_owners_copy();
	view CONSTANT regclass := (
		SELECT stale FROM snowflake_private.stale_views() AS stale WHERE snowflake_private.may_alter(stale) LIMIT 1);
	gates CONSTANT name[] := CASE WHEN (run.unit).members IS NULL THEN snowflake_private.needless_gates() END;
BEGIN
	PERFORM snowflake_private.set_lease(ARRAY[run.guard], interval '1ms');
	run.guard := NULL;

	IF exposed IS NOT NULL THEN
		PERFORM snowflake_private.perform(run, ARRAY[format('DROP TABLE %s CASCADE;', exposed)]);
	ELSIF cardinality(run.unanalyzed) > 0 THEN
		-- Only now do they have their statistics objects and targets.  A partitioned table covers its partitions.
		PERFORM snowflake_private.perform(run, ARRAY(
			SELECT format('ANALYZE %s;', oid::regclass) FROM pg_class
			WHERE oid = ANY (run.unanalyzed) AND NOT relispartition));
		run.unanalyzed := NULL;
	ELSIF cardinality(run.spent) > 0 AND snowflake_private.running_dumps() = '{}' THEN
		PERFORM snowflake_private.perform(
			run, ARRAY[format('DROP SCHEMA IF EXISTS %s CASCADE;', array_to_string(run.spent[:20], ', '))]);
		PERFORM snowflake_private.yield_to_dumps();
		run.spent := run.spent[21:];
	ELSIF view IS NOT NULL THEN
		run := snowflake_private.view_step(run, view);
	ELSIF gates <> '{}' THEN
		run := snowflake_private.gate_step(run, gates);
	ELSIF run.has_unparked IS NOT TRUE THEN
		run := snowflake_private.unpark_step(run);
	ELSIF cardinality(run.queue) > 0 THEN
		run := snowflake_private.unit_step(run);
	ELSIF run.needs_plan THEN
		run := snowflake_private.plan_step(run);
	ELSE
		run := snowflake_private.finishing_step(run);
	END IF;
END $$;
COMMENT ON FUNCTION next_step IS 'find what is most urgent, and do it';

-- The advisory key spells "snow" and "wide".
CREATE FUNCTION step(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	members CONSTANT regclass[] := (run.unit).members;
	homes name[];
	detail text;
BEGIN
	PERFORM pg_sleep_for(run.rest);
	run.rest := NULL;
	run.awaited := NULL;
	-- The time for locks starts anew after any step that has not missed one.
	IF (run.wait).is_granted IS NOT FALSE THEN
		run.wait := snowflake_private.new_lock_wait((run.request).search_path, true);
	END IF;
	run.wait.is_granted := NULL;
	PERFORM pg_advisory_xact_lock(1936617335, 2003395685);

	run := snowflake_private.next_step(run);
	IF NOT (run.wait).is_granted THEN
		run.wait := snowflake_private.give_way(run.wait);
	END IF;
EXCEPTION
	WHEN lock_not_available OR deadlock_detected THEN
		run.wait := snowflake_private.give_way(run.wait);
	WHEN OTHERS OR query_canceled THEN
		GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
		IF SQLSTATE = 'XX000' AND snowflake_private.is_ddl_conflict(SQLERRM) THEN
			run.wait := snowflake_private.give_way(run.wait);
			RETURN;
		ELSIF SQLSTATE <> '57014' AND (snowflake_private.layout(members) <> (run.unit).layout OR EXISTS (
			SELECT FROM unnest(members) AS tbl WHERE snowflake_private.may_alter(tbl) IS NOT TRUE))
		THEN
			-- During this step a table was dropped, attached or detached, or has got another owner.
			run := snowflake_private.plan_again(run);
			RETURN;
		END IF;

		homes := ARRAY(SELECT (snowflake_private.sound_job(unnest(members))).home);
		PERFORM snowflake_private.set_lease(homes, interval '0');
		IF snowflake_private.ends_copy(homes[1], SQLSTATE) IS NOT TRUE THEN
			RAISE;
		END IF;
		run := snowflake_private.give_up_copies(run, SQLSTATE, SQLERRM, detail);
END $$;
COMMENT ON FUNCTION step IS 'do a run''s next step, and say what follows';

CREATE FUNCTION new_run(request request, pause interval, swap boolean, OUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run := snowflake_private.next_unit(run);
	PERFORM snowflake_private.check_table(tbl, request.task) FROM unnest(request.tables) AS tbl;
	run.request := request;
	run.table_names := request.tables::text[];
	run.pause := pause;
	run.swap := swap IS NOT FALSE;
	run.needs_plan := request.task <> 'abort';
	run.tally := ROW(NULL, 0, interval '0', clock_timestamp(), clock_timestamp(), NULL)::snowflake_private.tally;
	run := snowflake_private.count_progress(run);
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
DECLARE
	bridge bigint;
BEGIN
	BEGIN
		PERFORM 'PRAGMA:disable:check';
		COMMIT;
	EXCEPTION WHEN invalid_transaction_termination THEN
		PERFORM snowflake_private.check_own_transaction(SQLERRM);
	END;

	WHILE run.is_done IS NOT TRUE LOOP
		bridge := snowflake_private.bridge_gap(bridge);
		COMMIT;
		SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
		PERFORM snowflake_private.show_status((run.tally).figures);
		bridge := snowflake_private.bridge_gap(bridge);
		run := snowflake_private.count_progress(snowflake_private.step(run));
	END LOOP;
	COMMIT;		-- so that a procedure which goes on has its own isolation level again
END $$;
COMMENT ON PROCEDURE drive IS 'do all the steps of a run';
