-- The status view.  Its problem comes from running a call's own checks, so the two cannot disagree.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_status(
	OUT problem text, OUT node_id integer,
	OUT epoch timestamptz, OUT layout text, OUT format text, OUT format_recorded boolean,
	OUT exhausted_at timestamptz, OUT ids_per_second bigint,
	OUT clock timestamptz, OUT clock_behind interval,
	OUT issued bigint, OUT sequence_waits bigint, OUT clock_waits bigint, OUT refusals bigint,
	OUT system_identifier bigint, OUT started_at timestamptz, OUT in_recovery boolean)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	kept @extschema@.snowflake_internal_format;
	f @extschema@.snowflake_internal_format;
	node @extschema@.snowflake_internal_node;
	turn record;
	reached bigint;
BEGIN
	in_recovery := pg_is_in_recovery();
	started_at := pg_postmaster_start_time();
	format_recorded := false;
	SELECT NULL::bigint, NULL::bigint, NULL::bigint, NULL::bigint INTO issued, sequence_waits, clock_waits, refusals;
	IF has_function_privilege('pg_control_system()', 'EXECUTE') THEN
		system_identifier := (pg_control_system()).system_identifier;
	END IF;

	BEGIN
		PERFORM @extschema@.snowflake_internal_check_state();
	EXCEPTION WHEN OTHERS THEN
		problem := SQLERRM;
	END;

	BEGIN
		kept := (@extschema@.snowflake_internal_stored_row()).format;
		f := @extschema@.snowflake_internal_read_format(kept);
		format_recorded := cardinality((@extschema@.snowflake_internal_known_formats(kept)).formats) > 0;
		node := @extschema@.snowflake_internal_node_in_force();
		-- A standby cannot read an unlogged sequence.
		IF NOT in_recovery THEN
			turn := @extschema@.snowflake_internal_next_tick(node);
			reached := nullif(turn.tick, @extschema@.snowflake_internal_tick_at(f, clock_timestamp(), false) + 1);
			PERFORM @extschema@.snowflake_internal_delay_us(node, 0::bigint);
			PERFORM @extschema@.snowflake_internal_sleep(0::bigint);
		END IF;
	EXCEPTION WHEN OTHERS THEN
		problem := coalesce(problem, SQLERRM);
	END;

	problem := CASE WHEN in_recovery THEN 'cannot generate ID on a standby' ELSE problem END;
	node_id := node.node_id;
	clock := clock_timestamp();
	IF f.epoch_ms IS NOT NULL THEN
		epoch := @extschema@.snowflake_internal_tick_start(f, 0::bigint);
		layout := @extschema@.snowflake_internal_layout_text(f);
		format := @extschema@.snowflake_internal_format_text(f);
		exhausted_at := @extschema@.snowflake_internal_tick_start(f, 1::bigint << f.time_bits);
		ids_per_second := (1000::bigint << least(f.sequence_bits, 18)) / f.tick_ms;
		clock_behind := interval '0';
	END IF;
	IF reached > 0 THEN
		clock_behind := greatest(clock_behind, least(@extschema@.snowflake_internal_tick_start(f, reached),
													 '294276-01-01 00:00+00') - clock);
	END IF;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_status() IS
	'internal: the row of snowflake_status';

CREATE OR REPLACE VIEW @extschema@.snowflake_status WITH (security_invoker) AS
SELECT * FROM @extschema@.snowflake_internal_status();
COMMENT ON VIEW @extschema@.snowflake_status IS
	'whether this database can issue Snowflake IDs now, and in which format';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_version() RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN '@version@';
COMMENT ON FUNCTION @extschema@.snowflake_version() IS
	'the release of snowflake''s SQL that this database has';
