-- Advancing and resetting.  Each takes the generator's lock, and gives it back with a private error.

-- A running generator that is past the ID already is left alone, and one that is not need not wait out its lease.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_advance(id bigint, force boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	f @extschema@.snowflake_internal_format;
	node @extschema@.snowflake_internal_node;
	obstacle record;
	created_at timestamptz;
	tick bigint;
	mark bigint;
BEGIN
	PERFORM @extschema@.snowflake_internal_check_admin('advance the ID mark');
	LOCK TABLE @extschema@.snowflake_internal_lock IN SHARE UPDATE EXCLUSIVE MODE;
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

	tick := id >> (f.node_bits + f.sequence_bits);
	mark := greatest(@extschema@.snowflake_internal_mark(),
					 @extschema@.snowflake_internal_microseconds(created_at) + f.tick_ms * 1000);
	node := @extschema@.snowflake_internal_read_node();
	obstacle := @extschema@.snowflake_internal_obstacle(node);

	IF obstacle.reached >= 0 AND obstacle.floor = 0 THEN
		PERFORM @extschema@.snowflake_internal_renew_mark(mark);
	ELSE
		PERFORM setval('@extschema@.snowflake_state_mark', mark);
	END IF;
	IF obstacle.reached BETWEEN 0 AND tick THEN
		PERFORM @extschema@.snowflake_internal_fill_tick(node, tick);
	END IF;
	IF (@extschema@.snowflake_internal_record()).state = 'none' THEN
		PERFORM @extschema@.snowflake_internal_write_record(f);
	END IF;
	RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_advance(bigint, boolean) IS
	'make this database issue only Snowflake IDs above this one';

-- IDs up to this moment were on time, and must not come again.  With the counter empty, the mark is a floor.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_pull_back(forget_format boolean) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	LOCK TABLE @extschema@.snowflake_internal_lock IN SHARE UPDATE EXCLUSIVE MODE;
	IF NOT forget_format THEN
		PERFORM @extschema@.snowflake_internal_read_format();
	END IF;

	PERFORM setval('@extschema@.snowflake_state_counter', 0);
	PERFORM setval('@extschema@.snowflake_state_mark', least(@extschema@.snowflake_internal_mark(),
				   @extschema@.snowflake_internal_microseconds(clock_timestamp()) + 1));
	IF forget_format THEN
		PERFORM setval('@extschema@.snowflake_state_token', 0);
		PERFORM @extschema@.snowflake_internal_write_record(NULL::@extschema@.snowflake_internal_format);
	END IF;
	RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_pull_back(boolean) IS
	'internal: pull the mark and the counter back to the clock';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_reset(forget_format boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_admin('reset the ID generator');
	IF forget_format THEN
		PERFORM @extschema@.snowflake_internal_replan();
	END IF;
	PERFORM @extschema@.snowflake_internal_pull_back(forget_format);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_reset(boolean) IS
	'issue Snowflake IDs again after the clock was wrongly ahead';
