-- Advancing and resetting.  Each takes the generator's lock, and gives it back with a private error.

-- A generator that is past the ID already is left alone, and one that is not need not wait out its mark.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_advance(id bigint, force boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
SET client_min_messages = error AS $$
DECLARE
	f @extschema@.snowflake_internal_format;
	created_at timestamptz;
BEGIN
	PERFORM @extschema@.snowflake_internal_check_admin('advance the ID mark');
	f := @extschema@.snowflake_internal_read_format();
	created_at := @extschema@.snowflake_internal_checked_time(id, f);
	IF created_at > clock_timestamp() + interval '1 hour' AND NOT force THEN
		RAISE 'ID % is more than an hour ahead of the clock', id USING
			ERRCODE = 'datetime_field_overflow',
			DETAIL = format('In format %s its time is %s, and the clock reads %s.',
							@extschema@.snowflake_internal_format_text(f),
							@extschema@.snowflake_internal_utc(created_at),
							@extschema@.snowflake_internal_utc(clock_timestamp())),
			HINT = 'Pass snowflake_setup() the format that made the ID. If it has that, pass force => true; no ID is '
				   'then issued before that time.';
	END IF;

	PERFORM @extschema@.snowflake_internal_check_state();
	DECLARE
		until CONSTANT bigint := @extschema@.snowflake_internal_microseconds(created_at) + f.tick_ms * 1000;
		node @extschema@.snowflake_internal_node;
		own regclass;
		counter bigint;
	BEGIN
		own := @extschema@.snowflake_internal_take_lock(100);
		IF own = '@extschema@.snowflake_state_spare'::regclass THEN
			PERFORM setval(own, greatest(last_value, until)) FROM @extschema@.snowflake_state_spare;
		ELSE
			-- A lease that lies far below the mark has to go on showing that.
			PERFORM setval(own, until)
			WHERE until > @extschema@.snowflake_internal_claimed_until(f.tick_ms * 1000::bigint);
			PERFORM setval('@extschema@.snowflake_state_mark', until) FROM @extschema@.snowflake_state_mark
			WHERE last_value < until;
		END IF;

		node := @extschema@.snowflake_internal_planned_node();
		counter := pg_sequence_last_value('@extschema@.snowflake_state_counter');
		IF coalesce(node.epoch_us + ((counter # node.salt) >> 20) * node.tick_us < until, true) THEN
			PERFORM setval('@extschema@.snowflake_state_counter', 0);
		END IF;
		RAISE SQLSTATE 'SF000';
	EXCEPTION WHEN SQLSTATE 'SF000' THEN
		NULL;
	END;

	IF (@extschema@.snowflake_internal_record()).state = 'none' THEN
		PERFORM @extschema@.snowflake_internal_write_record(f);
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_advance(bigint, boolean) IS
	'make this database issue only Snowflake IDs above this one';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_reset(forget_format boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET client_min_messages = error AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_admin('reset the ID generator');
	IF forget_format THEN
		PERFORM @extschema@.snowflake_internal_replan();
		PERFORM @extschema@.snowflake_internal_repair();
		EXECUTE @extschema@.snowflake_internal_node_definition(NULL::integer, NULL::bigint);
		PERFORM @extschema@.snowflake_internal_replan();
		PERFORM @extschema@.snowflake_internal_write_record(NULL::@extschema@.snowflake_internal_format);
	ELSE
		PERFORM @extschema@.snowflake_internal_read_format();
	END IF;

	-- IDs up to this moment were on time, and must not come again.  With the counter empty, their tick is skipped.
	DECLARE
		tick_us CONSTANT bigint := coalesce((@extschema@.snowflake_internal_stored_node()).tick_us, 0);
		claimed bigint;
		now_us bigint;
	BEGIN
		PERFORM @extschema@.snowflake_internal_take_lock(100);
		claimed := @extschema@.snowflake_internal_claimed_until(tick_us);
		now_us := @extschema@.snowflake_internal_microseconds(pg_catalog.clock_timestamp()) OPERATOR(pg_catalog.+) 1;

		IF claimed OPERATOR(pg_catalog.>) (now_us OPERATOR(pg_catalog.+) tick_us) THEN
			PERFORM pg_catalog.setval('@extschema@.snowflake_state_counter', 0),
					pg_catalog.setval('@extschema@.snowflake_state_mark', least(mark.last_value, now_us)),
					pg_catalog.setval('@extschema@.snowflake_state_spare', least(spare.last_value, now_us)),
					pg_catalog.setval('@extschema@.snowflake_state_lease', now_us)
			FROM @extschema@.snowflake_state_mark mark, @extschema@.snowflake_state_spare spare;
		END IF;
		RAISE SQLSTATE 'SF000';
	EXCEPTION WHEN SQLSTATE 'SF000' THEN
		NULL;
	END;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_reset(boolean) IS
	'issue Snowflake IDs again after the clock was wrongly ahead';
