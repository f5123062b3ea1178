-- The steps that take a table from its finished copy to its swap.
--
-- The log is replayed until that is quick.  Then the mirror starts, one more replay closes the gap, and the snapshots
-- from before that replay have to end.  If the copy lacks no change then, it is swapped.

-- A transaction can import an older snapshot from one that is about to end, so the list is made a second time.
-- With takes_all, this waits for all open transactions instead, also those that have no snapshot at the moment.
CREATE FUNCTION await_snapshots(INOUT run run, horizon xid, takes_all boolean DEFAULT false)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	wait snowflake_private.snapshot_wait := run.snapshots;
BEGIN
	IF wait.horizon IS DISTINCT FROM horizon THEN
		wait := ROW(horizon, clock_timestamp(), NULL::text[], false, false);
	END IF;
	wait.older := snowflake_private.open_snapshots(wait.older, horizon, takes_all);
	IF wait.older = '{}' AND NOT (wait.is_second_list OR takes_all) THEN
		wait.older := snowflake_private.open_snapshots(NULL::text[], horizon);
		wait.is_second_list := true;
	END IF;
	wait.is_over := wait.older = '{}' AND (takes_all OR NOT snowflake_private.standby_has_snapshot(horizon));

	run.snapshots := wait;
	run.rest := CASE WHEN NOT wait.is_over THEN least(interval '100ms', clock_timestamp() - wait.began_at) END;
END $$;
COMMENT ON FUNCTION await_snapshots IS 'look whether all snapshots that do not see this transaction have ended';

CREATE FUNCTION replay_step(INOUT run run, tbl regclass, time_limit interval)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run := snowflake_private.show_phase(run, 'replaying'::text, 0::double precision);
	IF snowflake_private.definition_is_unchanged(tbl, run.home) THEN
		run := snowflake_private.lock_for_step(run, snowflake_private.lock_list(
			ARRAY[snowflake_private.work_relation(run.home, '_job'::text)], 'SHARE ROW EXCLUSIVE'::text));
		PERFORM snowflake_private.perform(run, ARRAY[snowflake_private.replay(tbl, run.home, time_limit)])
		WHERE (run.wait).is_granted;
	END IF;
END $$;
COMMENT ON FUNCTION replay_step IS 'replay what a copy lacks, under the lock that keeps the mirror out';

CREATE FUNCTION count_setback(INOUT run run, tbl regclass, cause text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	most_setbacks CONSTANT integer := 100;
BEGIN
	run.setbacks := run.setbacks + 1;
	run.setback_cause := coalesce(cause, run.setback_cause);
	IF run.setbacks > most_setbacks THEN
		RAISE 'cannot swap table %, since its copy keeps falling behind', tbl USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = coalesce('A writer could not apply its changes to the copy: ' || run.setback_cause || '.',
							  'Rows are changed faster than they can be replayed.'),
			HINT = 'Nothing is lost. Pause those writes, or the long queries that the swap waits for, and call again.';
	END IF;
END $$;
COMMENT ON FUNCTION count_setback IS 'note a replay that has not brought the swap nearer, and fail after too many';

-- A dump reads the catalogs under its snapshot and only then locks the tables, so no swap may come in between.
CREATE FUNCTION try_swap(INOUT run run, tbl regclass, holders holder[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	is_sound boolean;
	plan snowflake_private.swap_plan;
	watch refcursor;
	readers record;
	copy regclass;
BEGIN
	PERFORM snowflake_private.set_lock_timeout((run.wait).longest_try);
	BEGIN
		is_sound := snowflake_private.definition_is_unchanged(tbl, run.home)
					AND NOT snowflake_private.is_blocked(holders, (run.request).path);
		IF is_sound THEN
			plan := snowflake_private.plan_swap(tbl, run.home, holders);
		END IF;
		RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
	EXCEPTION WHEN SQLSTATE 'SF000' THEN
		NULL;
	END;

	IF NOT is_sound THEN
		PERFORM snowflake_private.set_lease(run.home, interval '0');
		run := snowflake_private.plan_again(run);
		RETURN;
	ELSIF snowflake_private.dump_is_running() THEN
		run.snapshots := NULL;
		RETURN;
	ELSIF (snowflake_private.read_backlog(run.home, 1)).changes > 0 THEN
		RETURN;
	END IF;

	run := snowflake_private.lock_for_step(run, plan.locks);
	IF NOT (run.wait).is_granted OR (snowflake_private.read_backlog(run.home, 1)).changes > 0
		OR NOT snowflake_private.definition_is_unchanged(tbl, run.home)
	THEN
		RETURN;
	END IF;
	watch := snowflake_private.watch_privileges(plan.dropped);
	readers := snowflake_private.serializable_readers(tbl);
	IF readers.one_is_running OR plan.version <> snowflake_private.swap_version(tbl, plan.objects) THEN
		RAISE lock_not_available;
	END IF;

	copy := snowflake_private.swap(tbl, run, plan, readers.there_were);
	IF snowflake_private.dump_is_running() THEN
		run.snapshots := NULL;
		RAISE lock_not_available;
	ELSIF snowflake_private.privileges_have_changed(watch) THEN
		RAISE lock_not_available;
	END IF;
	RAISE NOTICE 'widening %: swapped', copy;
	run.unanalyzed := copy;
	run.request.tables := array_replace((run.request).tables, tbl, copy);
	run := snowflake_private.next_table(run);
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
	run.wait := snowflake_private.give_way(run.wait);
END $$;
COMMENT ON FUNCTION try_swap IS 'swap a table whose copy shows every snapshot the same rows';

-- A copy has caught up when its replays are quick, or no longer get quicker.
CREATE FUNCTION replay_all(INOUT run run, tbl regclass, failure text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	began_at CONSTANT timestamptz := clock_timestamp();
	took interval;
BEGIN
	PERFORM snowflake_private.set_lease(run.home, interval '0');
	run := snowflake_private.replay_step(run, tbl, NULL::interval);
	IF (run.wait).is_granted THEN
		took := clock_timestamp() - began_at;
		IF took > run.replay_time THEN
			run := snowflake_private.count_setback(run, tbl, failure);
		END IF;
		run.has_caught_up := (took < interval '100ms' OR took > 0.75 * run.replay_time) IS TRUE;
		run.replay_time := took;
	END IF;
END $$;
COMMENT ON FUNCTION replay_all IS 'replay with the mirror off, however long that takes';

-- Writers wait for a replay at their commits, so it is brief.  What it has done stays right through the mirror, so a
-- few of them catch up with rows that change faster than one could.
--
-- Mirroring slows the writers down, and replaying under an old snapshot makes the copy grow.  So a long wait for
-- snapshots goes on with neither.  Others may have been taken by its end, so the next wait has more patience.
-- A standby gets more from the start, since it reports its snapshots only now and then.
CREATE FUNCTION mirrored_step(INOUT run run, tbl regclass, holders holder[], backlog backlog)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	for_standby interval;
BEGIN
	IF backlog.changes > 0 THEN
		PERFORM pg_sleep_for(interval '5ms' * least(run.setbacks, 20));
		run := snowflake_private.replay_step(run, tbl, interval '100ms');
		IF (run.wait).is_granted THEN
			run := snowflake_private.count_setback(run, tbl, backlog.failure);
		END IF;
		RETURN;
	END IF;

	run := snowflake_private.await_snapshots(run, backlog.last_replay);
	run := snowflake_private.show_phase(
		run, CASE WHEN (run.snapshots).is_over THEN 'swapping' ELSE 'waiting' END, 1::double precision);
	IF NOT (run.snapshots).is_over THEN
		for_standby := CASE (run.snapshots).older WHEN '{}' THEN '20s' ELSE '0' END::interval;
		IF clock_timestamp() - (run.snapshots).began_at > run.patience + for_standby THEN
			PERFORM snowflake_private.set_lease(run.home, interval '0');
			run.patience := 4 * run.patience;
			run.has_caught_up := false;
			run.replay_time := NULL;
		END IF;
	ELSE
		run := snowflake_private.try_swap(run, tbl, holders);
	END IF;
END $$;
COMMENT ON FUNCTION mirrored_step IS 'replay briefly, wait for snapshots, or swap, while the writers mirror';

CREATE FUNCTION catch_up(INOUT run run, tbl regclass, holders holder[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	many_changes CONSTANT integer := 2000;
	insists CONSTANT boolean := run.setbacks >= 10;
	backlog CONSTANT snowflake_private.backlog := snowflake_private.read_backlog(run.home, many_changes);
BEGIN
	IF NOT backlog.is_mirrored AND NOT (run.snapshots).is_over THEN
		run := snowflake_private.await_snapshots(run, (run.snapshots).horizon);
	ELSIF backlog.changes = many_changes OR backlog.changes > 0 AND NOT (backlog.is_mirrored OR run.has_caught_up) THEN
		run := snowflake_private.replay_all(run, tbl, backlog.failure);
	ELSIF NOT run.swap THEN
		run := snowflake_private.next_table(snowflake_private.show_phase(run, 'ready'::text, 1::double precision));
	ELSIF NOT backlog.is_mirrored OR run.insists <> insists THEN
		run := snowflake_private.show_phase(run, 'replaying'::text, 0::double precision);
		PERFORM snowflake_private.perform(
			run, ARRAY(SELECT snowflake_private.mirror_creation(tbl, run.home, (run.request).path, insists)));
		PERFORM snowflake_private.set_lease(run.home, interval '10s');
		run.insists := insists;
	ELSE
		PERFORM snowflake_private.set_lease(run.home, interval '10s');
		run := snowflake_private.mirrored_step(run, tbl, holders, backlog);
	END IF;
END $$;
COMMENT ON FUNCTION catch_up IS 'do the next step for a table whose copy has all its indexes';
