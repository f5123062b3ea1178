-- The steps that take a unit from its finished copies to its swap.
--
-- The logs are replayed, in rounds of a step for each, until that is quick.  Then the partitions' copies are attached.
-- The mirror starts, one more round closes the gap, and the snapshots from before its end have to go.  If no copy lacks
-- a change then, they are swapped.

CREATE FUNCTION count_setback(INOUT run run, cause text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	most_setbacks CONSTANT integer := 100;
BEGIN
	run.setbacks := run.setbacks + 1;
	run.setback_cause := coalesce(cause, run.setback_cause);
	IF run.setbacks > most_setbacks THEN
		RAISE 'cannot swap table %, since its copy keeps falling behind', (run.queue[1]).unit USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = coalesce(run.setback_cause, 'Rows are changed faster than they can be replayed') || '.',
			HINT = 'Nothing is lost. Pause those writes, or the long queries that the swap waits for, and call again.';
	END IF;
END $$;
COMMENT ON FUNCTION count_setback IS 'note work that has not brought the swap nearer, and fail after too many times';

-- The copies have caught up when the rounds without the mirror are quick, or no longer get quicker.
CREATE FUNCTION end_round(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	took CONSTANT interval := clock_timestamp() - run.round_began_at;
BEGIN
	IF (run.round).is_mirrored OR took > run.replay_time THEN
		run := snowflake_private.count_setback(
			run, 'A writer could not apply its changes to the copy: ' || (run.round).failure);
	END IF;
	IF NOT (run.round).is_mirrored THEN
		run.has_caught_up := (took < interval '100ms' OR took > 0.75 * run.replay_time) IS TRUE;
		run.replay_time := took;
	END IF;
	run.round := NULL;
END $$;
COMMENT ON FUNCTION end_round IS 'judge a round of replays';

-- Writers that mirror wait for a replay at their commits, so then it is brief.  What it has done stays right through
-- the mirror, so a few of them catch up with rows that change faster than one could.
CREATE FUNCTION replay_step(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tbl CONSTANT regclass := (run.unit).members[(run.round).behind[1]];
	home CONSTANT name := (run.unit).homes[(run.round).behind[1]];
BEGIN
	PERFORM snowflake_private.renew_lease((run.unit).homes) WHERE (run.round).is_mirrored;
	IF NOT snowflake_private.definition_is_unchanged(tbl, home) THEN
		run.round := NULL;
		RETURN;
	END IF;
	run := snowflake_private.lock_for_step(run, snowflake_private.lock_list(
		ARRAY[snowflake_private.work_relation(home, '_job'::text)], 'SHARE ROW EXCLUSIVE'::text));
	IF NOT (run.wait).is_granted THEN
		RETURN;
	END IF;

	PERFORM snowflake_private.perform(run, ARRAY[
		snowflake_private.replay(tbl, home, CASE WHEN (run.round).is_mirrored THEN interval '100ms' END)]);
	run.round.behind := (run.round).behind[2:];
	IF (run.round).behind = '{}' THEN
		run := snowflake_private.end_round(run);
	END IF;
END $$;
COMMENT ON FUNCTION replay_step IS
	'replay what the next copy of a round lacks, under the lock that keeps the mirror out';

CREATE FUNCTION begin_round(INOUT run run, backlog backlog, is_mirrored boolean)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF is_mirrored THEN
		PERFORM pg_sleep_for(interval '5ms' * least(run.setbacks, 20));
	ELSE
		PERFORM snowflake_private.set_lease((run.unit).homes, interval '0');
	END IF;
	run := snowflake_private.show_phase(run, 'replaying'::text, 0::double precision);
	run.round := backlog;
	run.round.is_mirrored := is_mirrored;
	run.round_began_at := clock_timestamp();
	run := snowflake_private.replay_step(run);
END $$;
COMMENT ON FUNCTION begin_round IS 'start to replay, briefly beside the mirror, or without it however long that takes';

-- Mirroring slows the writers down, and replaying under an old snapshot makes the copy grow.  So a long wait for
-- snapshots goes on with neither.  Others may have been taken by its end, so the next wait has more patience.
-- A standby gets more from the start, since it reports its snapshots only now and then.
CREATE FUNCTION mirrored_step(INOUT run run, last_replay xid)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	tripwire CONSTANT xid := snowflake_private.tripwire_horizon(run);
	for_standby interval;
BEGIN
	PERFORM snowflake_private.renew_lease((run.unit).homes);
	run := snowflake_private.await_snapshots(
		run, CASE WHEN age(tripwire) < age(last_replay) THEN tripwire ELSE last_replay END);
	run := snowflake_private.show_phase(
		run, CASE WHEN (run.snapshots).is_over THEN 'swapping' ELSE 'waiting' END, 1::double precision);
	IF NOT (run.snapshots).is_over THEN
		for_standby := CASE (run.snapshots).older WHEN '{}' THEN '20s' ELSE '0' END::interval;
		IF clock_timestamp() - (run.snapshots).began_at > run.patience + for_standby THEN
			PERFORM snowflake_private.set_lease((run.unit).homes, interval '0');
			run := snowflake_private.fall_behind(run);
			run.patience := 4 * run.patience;
		END IF;
	ELSE
		run := snowflake_private.try_swap(run);
	END IF;
END $$;
COMMENT ON FUNCTION mirrored_step IS 'wait for snapshots, or swap, while the writers mirror';

-- A copy is attached once all have been replayed, since rows may have left a default partition for a new one.
CREATE FUNCTION attach_step(INOUT run run, attachments text[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	ends_at CONSTANT timestamptz := clock_timestamp() + interval '200ms';
BEGIN
	run := snowflake_private.await_dumps(run);
	PERFORM snowflake_private.perform(run, ARRAY[attachment]) FROM unnest(attachments) AS attachment
	WHERE run.awaited = '{}' AND clock_timestamp() < ends_at;
END $$;
COMMENT ON FUNCTION attach_step IS 'attach some of the partitions'' copies to those of their parents';

CREATE FUNCTION catch_up(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	many_changes CONSTANT integer := 2000;
	insists CONSTANT boolean := run.setbacks >= 10;
	unit CONSTANT snowflake_private.unit := run.unit;
	strays regclass[];
	attachments text[];
	backlog snowflake_private.backlog;
BEGIN
	IF (run.round).behind IS NOT NULL THEN
		run := snowflake_private.replay_step(run);
		RETURN;
	END IF;

	strays := snowflake_private.stray_copies(unit.homes);
	attachments := snowflake_private.attachments(unit);
	backlog := snowflake_private.read_backlog(unit.homes, many_changes);
	IF strays <> '{}' THEN
		PERFORM snowflake_private.perform(run, ARRAY[format('DROP TABLE %s;', array_to_string(strays, ', '))]);
	ELSIF NOT backlog.is_mirrored AND NOT (run.snapshots).is_over THEN
		run := snowflake_private.await_snapshots(run, (run.snapshots).horizon);
	ELSIF backlog.changes = many_changes OR backlog.changes > 0 AND NOT (backlog.is_mirrored OR run.has_caught_up) THEN
		run := snowflake_private.begin_round(run, backlog, false);
	ELSIF attachments <> '{}' THEN
		run := snowflake_private.attach_step(run, attachments);
	ELSIF NOT run.swap THEN
		run := snowflake_private.show_phase(run, 'ready'::text, 1::double precision);
		run := snowflake_private.next_unit(
			snowflake_private.credit(run, unit.members, 1::double precision, 1::double precision, true));
	ELSIF NOT backlog.is_mirrored OR run.insists <> insists THEN
		run := snowflake_private.show_phase(run, 'replaying'::text, 0::double precision);
		PERFORM snowflake_private.perform(run, ARRAY(
			SELECT snowflake_private.mirror_creation(member, home, (run.request).path, insists)
			FROM unnest(unit.members, unit.homes) AS m (member, home)));
		PERFORM snowflake_private.renew_lease(unit.homes);
		run.insists := insists;
	ELSIF backlog.changes > 0 THEN
		run := snowflake_private.begin_round(run, backlog, true);
	ELSE
		run := snowflake_private.mirrored_step(run, backlog.last_replay);
	END IF;
END $$;
COMMENT ON FUNCTION catch_up IS 'do the next step for a unit whose copies have all their indexes';
