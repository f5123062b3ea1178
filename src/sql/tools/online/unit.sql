-- The steps that take the first unit of a run's queue, whose partitions and heirs may come and go meanwhile.

CREATE FUNCTION fall_behind(INOUT run run)
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run.round := NULL;
	run.replay_time := NULL;
	run.has_caught_up := false;
END $$;
COMMENT ON FUNCTION fall_behind IS 'note that a unit''s copies have to catch up anew';

CREATE FUNCTION next_unit(INOUT run run)
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	run := snowflake_private.fall_behind(run);
	run.queue := ARRAY(SELECT h FROM unnest(run.queue) h WHERE unit <> (run.queue[1]).unit);
	run.unit := NULL;
	run.phase := NULL;
	run.snapshots := NULL;
	run.patience := interval '2s';
	run.setbacks := 0;
	run.setback_cause := NULL;
	run.insists := false;
END $$;
COMMENT ON FUNCTION next_unit IS 'take the first unit off the queue';

CREATE FUNCTION plan_again(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM snowflake_private.set_lease((run.unit).homes, interval '0');
	run := snowflake_private.next_unit(run);
	run.queue := NULL;
	run.needs_plan := true;
END $$;
COMMENT ON FUNCTION plan_again IS 'forget a plan that the database has outgrown';

CREATE FUNCTION begin_unit(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	holders CONSTANT snowflake_private.holder[] :=
		ARRAY(SELECT h FROM unnest(run.queue) h WHERE unit = (run.queue[1]).unit AND NOT is_inherited);
BEGIN
	IF holders = '{}' THEN
		-- This was a partition when the plan began, and has been dropped or detached.
		run := snowflake_private.next_unit(run);
		RETURN;
	ELSIF snowflake_private.has_other_types(holders) THEN
		run := snowflake_private.plan_again(run);
		RETURN;
	ELSIF run.built = cardinality((run.unit).members) THEN
		run := snowflake_private.count_setback(run, 'Its partitions or heirs keep changing'::text);
	END IF;
	PERFORM snowflake_private.set_lease((run.unit).homes, interval '0');
	run := snowflake_private.fall_behind(run);
	run.unit := snowflake_private.as_unit(holders);
	run.built := 0;
END $$;
COMMENT ON FUNCTION begin_unit IS 'find the tables of the queue''s first unit, at its start and whenever they change';

-- A concurrent DETACH takes two transactions, and is waited for like a lock.
CREATE FUNCTION unit_step(INOUT run run)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	built integer;
BEGIN
	IF EXISTS (SELECT FROM pg_inherits WHERE inhparent = ANY ((run.unit).members) AND inhdetachpending) THEN
		RAISE lock_not_available;
	ELSIF ((run.unit).layout = snowflake_private.layout((run.unit).members)) IS NOT TRUE THEN
		run := snowflake_private.begin_unit(run);
		RETURN;
	ELSIF run.built = cardinality((run.unit).members) AND (run.round).behind IS NULL THEN
		SELECT coalesce(min(place) - 1, run.built) INTO built
		FROM unnest((run.unit).members, (run.unit).homes) WITH ORDINALITY AS m (member, home, place)
		WHERE (snowflake_private.sound_job(member)).home IS DISTINCT FROM home;
		run.built := built;
	END IF;

	WHILE run.built < cardinality((run.unit).members) LOOP
		built := run.built;
		run := snowflake_private.member_step(run);
		IF run.built = built THEN
			RETURN;
		END IF;
	END LOOP;
	run := snowflake_private.catch_up(run);
END $$;
COMMENT ON FUNCTION unit_step IS 'do the next step for the first unit of the queue';
