-- Why a call cannot have an ID now, and waiting until it can.  The status view asks the same questions.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_mark() RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT last_value FROM @extschema@.snowflake_state_mark);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_mark() IS
	'internal: a time, in microseconds since 2000, that all IDs of this database lie before';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_check_logged() RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	unlogged CONSTANT regclass := (
		SELECT oid FROM pg_class
		WHERE oid = ANY (ARRAY['@extschema@.snowflake_state_epoch', '@extschema@.snowflake_state_layout',
							   '@extschema@.snowflake_state_token', '@extschema@.snowflake_state_mark']::regclass[])
		  AND relpersistence <> 'p' LIMIT 1);
BEGIN
	IF unlogged IS NOT NULL THEN
		RAISE 'sequence % is unlogged', unlogged USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'A crash or a failover would lose its value, and IDs could then repeat.',
			HINT = format('Run ALTER SEQUENCE %s SET LOGGED.', unlogged);
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_check_logged() IS
	'internal: refuse a record or a mark that would not survive a crash';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_node_in_force() RETURNS @extschema@.snowflake_internal_node
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	node CONSTANT @extschema@.snowflake_internal_node := @extschema@.snowflake_internal_read_node();
	f @extschema@.snowflake_internal_format;
BEGIN
	IF node.token IS NULL THEN
		f := @extschema@.snowflake_internal_read_format();
		RAISE 'cannot generate ID because this database has no node ID' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = format('Every database needs a node ID of its own, from 0 to %s. A restored dump or a copy of a '
							'template does not keep its original''s.',
								@extschema@.snowflake_internal_highest(f.node_bits)),
			HINT = 'As the database''s owner, run SELECT snowflake_setup(1), with a number that no other database has.';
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
	given CONSTANT text := coalesce(nullif(btrim(current_setting('snowflake.max_wait', true)), ''), '1s');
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

-- The counter has reached a tick, and may have filled it.  Without the lock, the answer may be out of date at once.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_obstacle(node @extschema@.snowflake_internal_node,
	OUT reached bigint, OUT is_full boolean, OUT floor bigint)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	counter CONSTANT bigint := coalesce(pg_sequence_last_value('@extschema@.snowflake_state_counter'), 0);
	lease CONSTANT bigint := pg_sequence_last_value('@extschema@.snowflake_state_lease');
	mark CONSTANT bigint := @extschema@.snowflake_internal_mark();
BEGIN
	reached := greatest((counter # node.salt) >> 20, -1);
	is_full := (counter & 1048575) + 1 >= node.counts;
	floor := CASE WHEN counter < 0 AND mark = lease THEN 0
				  ELSE greatest(div(mark::numeric - node.epoch_us + node.tick_us - 1, node.tick_us), 0) END::bigint;

	-- A new token has another salt, so the counter says nothing.
	IF node.token <> pg_sequence_last_value('@extschema@.snowflake_state_token') THEN
		reached := -1;
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_obstacle(@extschema@.snowflake_internal_node) IS
	'internal: the counter''s tick, and the first tick that the mark allows';

-- A mark lies a second ahead, so waiting that out does not count against snowflake.max_wait.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_delay_us(node @extschema@.snowflake_internal_node,
	waited_us bigint) RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	obstacle CONSTANT record := @extschema@.snowflake_internal_obstacle(node);
	now CONSTANT timestamptz := clock_timestamp();
	now_us CONSTANT bigint := @extschema@.snowflake_internal_microseconds(now);
	tick CONSTANT bigint := greatest(obstacle.floor, obstacle.reached + obstacle.is_full::integer);
	max_wait_us CONSTANT bigint := @extschema@.snowflake_internal_max_wait_us();
	grace_us CONSTANT bigint := CASE WHEN obstacle.floor > 0 THEN 1000000 + node.tick_us ELSE 0 END;
	needed_us bigint;
BEGIN
	PERFORM @extschema@.snowflake_internal_check_clock(node.format, now, tick);
	needed_us := node.epoch_us + tick * node.tick_us - now_us;
	IF needed_us <= 0 OR waited_us + needed_us <= max_wait_us + grace_us THEN
		RETURN greatest(needed_us, 0);
	END IF;

	IF obstacle.floor < tick AND node.epoch_us + obstacle.reached * node.tick_us <= now_us THEN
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
							@extschema@.snowflake_internal_tick_start(node.format, tick)),
						(needed_us + 999) / 1000, max_wait_us / 1000),
		HINT = 'Correct the system clock, try again later, or increase "snowflake.max_wait". If the clock is right now '
			   'and was wrongly ahead, the database''s owner can call snowflake_reset().';
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_delay_us(@extschema@.snowflake_internal_node, bigint) IS
	'internal: how long until an ID can be issued, or an error if that is too long';

-- It looks again after 50 ms, in case the clock has been corrected.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_wait(node @extschema@.snowflake_internal_node,
	waited_us bigint) RETURNS bigint
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	pause_us CONSTANT bigint := least(@extschema@.snowflake_internal_delay_us(node, waited_us), 50000);
BEGIN
	PERFORM pg_sleep(pause_us / 1e6::float8);
	RETURN waited_us + pause_us;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_wait(@extschema@.snowflake_internal_node, bigint) IS
	'internal: wait for a while, and return how long the call has waited';
