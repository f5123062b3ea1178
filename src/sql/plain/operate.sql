-- Advancing and resetting.  Each takes the generator's lock, and gives it back with a private error.

-- A generator that is past the ID already is left alone, and one that is not need not wait out its mark.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_advance(id bigint, force boolean) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
SET client_min_messages = error AS $$
DECLARE
	kept CONSTANT @extschema@.snowflake_internal_format := (@extschema@.snowflake_internal_stored_row()).format;
	known CONSTANT record := @extschema@.snowflake_internal_known_formats(kept);
	f CONSTANT @extschema@.snowflake_internal_format :=
		CASE WHEN cardinality(known.formats) = 0 AND known.stored_state = 'none'
			 THEN @extschema@.snowflake_internal_new_format(NULL::text, NULL::text)
			 ELSE @extschema@.snowflake_internal_read_format(kept) END;
	created_at timestamptz;
BEGIN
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

		node := @extschema@.snowflake_internal_stored_row();
		counter := pg_sequence_last_value('@extschema@.snowflake_state_counter');
		IF coalesce(node.epoch_us + ((counter # node.salt) >> 20) * node.tick_us < until, true) THEN
			PERFORM setval('@extschema@.snowflake_state_counter', 0);
		END IF;
		RAISE SQLSTATE 'SF000';
	EXCEPTION WHEN SQLSTATE 'SF000' THEN
		NULL;
	END;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_advance(bigint, boolean) IS
	'internal: move the mark past an ID';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_advance(id bigint, force boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_admin('advance the ID mark');
	PERFORM @extschema@.snowflake_internal_advance(id, force);
	IF @extschema@.snowflake_internal_chosen() IS NULL THEN
		PERFORM @extschema@.snowflake_setup('-1'::integer, NULL::pg_catalog.text, ''::pg_catalog.text);
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_advance(bigint, boolean) IS
	'make this database issue only Snowflake IDs above this one';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_reset(forget_format boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET client_min_messages = error AS $$
DECLARE
	stored @extschema@.snowflake_internal_node;
BEGIN
	PERFORM @extschema@.snowflake_internal_check_admin('reset the ID generator');
	IF forget_format THEN
		PERFORM @extschema@.snowflake_internal_take_turn();
		PERFORM @extschema@.snowflake_internal_repair();
		stored := @extschema@.snowflake_internal_stored_row();
		PERFORM @extschema@.snowflake_internal_write_chosen(NULL::@extschema@.snowflake_internal_format);
		PERFORM @extschema@.snowflake_internal_write_home(
			CASE WHEN pg_catalog.int8eq(stored.token, @extschema@.snowflake_internal_this_database())
				 THEN stored.node_id END,
			NULL::bigint, NULL::@extschema@.snowflake_internal_format);
		PERFORM @extschema@.snowflake_internal_write_record(NULL::@extschema@.snowflake_internal_format);
	ELSE
		PERFORM @extschema@.snowflake_internal_read_format((@extschema@.snowflake_internal_stored_row()).format);
	END IF;

	-- IDs up to this moment were on time, and must not come again.  With the counter empty, their tick is skipped.
	DECLARE
		tick_us CONSTANT bigint := coalesce((@extschema@.snowflake_internal_stored_row()).tick_us, 0);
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
