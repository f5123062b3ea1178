-- Why a call cannot have an ID now, and waiting until it can.  The status view asks the same questions.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_node_in_force() RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	node CONSTANT @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_stored_row();
	f CONSTANT @extschema@.snowflake_internal_format := @extschema@.snowflake_internal_read_format(node.format);
BEGIN
	IF node.token IS DISTINCT FROM @extschema@.snowflake_internal_this_database() THEN
		RAISE 'cannot generate ID because this database has no node ID' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = format('Every database needs a node ID of its own, from 0 to %s. A restored dump or a copy of a '
							'template does not keep its original''s%s. The format is %s.',
							@extschema@.snowflake_internal_highest(f.node_bits), ', which here is ' || node.node_id,
							@extschema@.snowflake_internal_format_text(f)),
			HINT = format('As snowflake''s owner, run SELECT %s.snowflake_setup(N), with a number for N that no '
						  'other database has.', '@extschema@');
	ELSIF node.salt IS NULL THEN
		RAISE 'cannot generate ID because this database has no format' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'snowflake_reset() has cleared it.',
			HINT = 'As snowflake''s owner, call snowflake_setup() with the new epoch and layout.';
	END IF;
	RETURN node;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_node_in_force() IS
	'internal: what the generator works with, or an error';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_check_clock(f @extschema@.snowflake_internal_format,
	now timestamptz, tick bigint)
RETURNS void LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	-- The counter has room for 43 bits of ticks, which is 278 years or more.
	end_tick CONSTANT bigint := 1::bigint << least(f.time_bits, 43);
	now_tick CONSTANT bigint := @extschema@.snowflake_internal_tick_at(f, now, false);
BEGIN
	IF now_tick < 0 THEN
		RAISE 'cannot generate ID because the system clock is before the epoch' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = format('The clock reads %s, and the epoch is %s.', @extschema@.snowflake_internal_utc(now),
							@extschema@.snowflake_internal_utc(
								@extschema@.snowflake_internal_tick_start(f, 0::bigint))),
			HINT = 'Correct the system clock, or pass snowflake_setup() an epoch in the past.';
	ELSIF greatest(now_tick, tick) >= end_tick THEN
		RAISE 'cannot generate ID because the format''s time has run out' USING
			ERRCODE = 'sequence_generator_limit_exceeded',
			DETAIL = format('Format %s lasts until %s, and the clock reads %s.',
							@extschema@.snowflake_internal_format_text(f),
							@extschema@.snowflake_internal_utc(@extschema@.snowflake_internal_tick_start(f, end_tick)),
							@extschema@.snowflake_internal_utc(now)),
			HINT = 'Correct the system clock if it is wrong. Otherwise use a later epoch or more time bits; a database '
				   'that has recorded this format needs snowflake_reset(forget_format => true) first.';
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_check_clock(@extschema@.snowflake_internal_format, timestamptz,
	bigint) IS
	'internal: refuse a clock, or a tick, that lies outside the format';

-- Here the setting is only a placeholder, so it is text.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_max_wait_us() RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	given CONSTANT text := coalesce(nullif(btrim(@extschema@.snowflake_internal_setting('max_wait')), ''), '1s');
	part CONSTANT text[] := regexp_match(given, '^([0-9]{1,10}(?:[.][0-9]*)?) *(us|ms|s|min|h|d)?$');
BEGIN
	IF part IS NULL THEN
		RAISE 'invalid value for parameter "snowflake.max_wait": "%"', given USING
			ERRCODE = 'invalid_parameter_value',
			DETAIL = 'It is not a length of time.',
			HINT = 'Use a number of milliseconds, or one with a unit, such as 500ms, 2s or 1min.';
	END IF;
	RETURN least(1e15, part[1]::numeric * CASE part[2] WHEN 'us' THEN 1 WHEN 's' THEN 1e6 WHEN 'min' THEN 60e6
													   WHEN 'h' THEN 3600e6 WHEN 'd' THEN 86400e6 ELSE 1e3 END)::bigint;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_max_wait_us() IS
	'internal: how long a call may wait';

-- pg_sleep ends when the clock has moved on, which under a test's fake timers is never.  A clock that counts whole
-- milliseconds, as PGlite's does, changes long before this many readings.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_sleep(us bigint) RETURNS void
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	began_at CONSTANT timestamptz := clock_timestamp();
BEGIN
	FOR reading IN 1 .. 100000 LOOP
		IF clock_timestamp() <> began_at THEN
			PERFORM pg_sleep(us::float8 / '1e6');
			RETURN;
		END IF;
	END LOOP;
	RAISE 'could not generate ID because the system clock stands still' USING
		ERRCODE = 'lock_not_available',
		DETAIL = format('The clock keeps reading %s, and the call has to wait for a later tick.',
						@extschema@.snowflake_internal_utc(began_at)),
		HINT = 'Let the clock run. In a test with fake timers, leave Date unfaked, or make it advance with real time.';
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_sleep(bigint) IS
	'internal: sleep for so many microseconds, or refuse a clock that stands still';

-- "reached" is the counter's tick, or NULL if that was skipped or is not the last one claimed.  Without the lock, the
-- answer may be out of date at once.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_next_tick(node @extschema@.snowflake_internal_node,
	OUT tick bigint, OUT reached bigint)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	counter CONSTANT bigint := pg_sequence_last_value('@extschema@.snowflake_state_counter');
	until CONSTANT numeric := @extschema@.snowflake_internal_claimed_until(node.tick_us);
BEGIN
	tick := least(greatest(div(until - node.epoch_us + node.tick_us - 1, node.tick_us), 0), node.last_tick + 1)::bigint;
	IF counter < 0 AND counter & 524288 = 0 AND (counter # node.salt) >> 20 = tick - 1 THEN
		reached := tick - 1;
		tick := reached + ((counter & 1048575) + 1 >= node.counts)::integer;
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_next_tick(@extschema@.snowflake_internal_node) IS
	'internal: the first tick in which an ID can be issued';

-- A mark lies a second ahead, so waiting that out, or a skipped tick, does not count against snowflake.max_wait.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_delay_us(node @extschema@.snowflake_internal_node,
	waited_us bigint) RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	turn CONSTANT record := @extschema@.snowflake_internal_next_tick(node);
	now CONSTANT timestamptz := clock_timestamp();
	now_us CONSTANT bigint := @extschema@.snowflake_internal_microseconds(now);
	max_wait_us CONSTANT bigint := @extschema@.snowflake_internal_max_wait_us();
	grace_us CONSTANT bigint := 1000000 + 3 * node.tick_us;
	needed_us bigint;
BEGIN
	PERFORM @extschema@.snowflake_internal_check_clock(node.format, now, turn.tick);
	needed_us := node.epoch_us + turn.tick * node.tick_us - now_us;
	IF waited_us + greatest(needed_us, 0)
	   <= max_wait_us + (CASE WHEN turn.reached IS NULL OR needed_us <= 0 THEN grace_us ELSE 0 END)
	THEN
		RETURN greatest(needed_us, 0);
	END IF;

	IF needed_us <= 0 THEN
		RAISE 'could not generate ID because no tick could be claimed' USING
			ERRCODE = 'lock_not_available',
			DETAIL = format('The clock''s tick looked free, but every attempt failed for %s ms.', waited_us / 1000),
			HINT = 'Stop any script that keeps setting the snowflake_state_* sequences. If there is none, this '
				   'server''s sequences do not work as PostgreSQL''s do, and the SQL edition does not support it.';
	ELSIF node.epoch_us + turn.reached * node.tick_us <= now_us THEN
		RAISE 'could not generate ID because the current tick is full' USING
			ERRCODE = 'lock_not_available',
			DETAIL = format('All %s IDs of the tick are used, and the next tick, %s ms away, did not come within '
							'"snowflake.max_wait" of %s ms.', node.counts, (needed_us + 999) / 1000,
							max_wait_us / 1000),
			HINT = 'Try again, or increase "snowflake.max_wait". Check that the system clock is running.';
	END IF;
	RAISE 'could not generate ID because the system clock is behind' USING
		ERRCODE = 'lock_not_available',
		DETAIL = format('The clock reads %s, but this database''s IDs may reach to %s. The wait would be %s ms, and '
						'"snowflake.max_wait" is %s ms.', @extschema@.snowflake_internal_utc(now),
						@extschema@.snowflake_internal_utc(
							@extschema@.snowflake_internal_tick_start(node.format, turn.tick)),
						(needed_us + 999) / 1000, max_wait_us / 1000),
		HINT = 'Correct the system clock, try again later, or increase "snowflake.max_wait". If the clock is right now '
			   'and was wrongly ahead, snowflake''s owner can call snowflake_reset().';
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_delay_us(@extschema@.snowflake_internal_node, bigint) IS
	'internal: how long until an ID can be issued, or an error if that is too long';

-- It looks again after 50 ms, in case the clock has been corrected.  The count is set back from 3 * 2^18 to 2^19, so
-- that calls which are refused never carry into the tick.  An attempt counts as waiting even if it does not sleep,
-- which bounds their number.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_await(waited_us bigint) RETURNS bigint
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	counter CONSTANT bigint := pg_sequence_last_value('@extschema@.snowflake_state_counter');
	node @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_planned_node();
	stored record;
	pause_us bigint;
BEGIN
	IF counter < 0 AND counter & 1048575 >= 786432 THEN
		PERFORM setval('@extschema@.snowflake_state_counter', (counter >> 20 << 20) | 524288);
	END IF;

	-- A short wait, as for a full tick, is spared the long checks.
	IF (waited_us < 10000 AND @extschema@.snowflake_internal_is_recorded(node)) IS NOT TRUE THEN
		PERFORM @extschema@.snowflake_internal_check_state();
		stored := @extschema@.snowflake_internal_record(ARRAY[(node.format).epoch_ms, node.sealed_layout]);
		IF stored.state = 'damaged' AND waited_us < @extschema@.snowflake_internal_max_wait_us() THEN
			-- A script that sets every sequence may be between the record's two.
			PERFORM @extschema@.snowflake_internal_sleep(10000::bigint);
			RETURN waited_us + 10000;
		END IF;

		node := @extschema@.snowflake_internal_node_in_force();
		IF @extschema@.snowflake_internal_is_recorded(node) IS NOT TRUE THEN
			PERFORM @extschema@.snowflake_internal_write_record(node.format);
			RAISE WARNING 'the record of this database''s ID format was %',
						  CASE stored.state WHEN 'moved' THEN 'moved ahead' ELSE 'reset' END USING
				ERRCODE = 'data_corrupted',
				DETAIL = format('Its format, %s, has been recorded again.',
								@extschema@.snowflake_internal_format_text(node.format)),
				HINT = 'Make the script that sets every sequence skip those named snowflake_state_*.';
		END IF;
	END IF;

	pause_us := least(@extschema@.snowflake_internal_delay_us(node, waited_us), 50000);
	PERFORM @extschema@.snowflake_internal_sleep(pause_us);
	RETURN waited_us + greatest(pause_us, CASE WHEN waited_us < 10000 THEN 10 ELSE 1000 END);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_await(bigint) IS
	'internal: refuse a call that got no ID, or wait for a while, and return how long it has waited';
