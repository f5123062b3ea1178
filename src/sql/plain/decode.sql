-- Decoding.  snowflake_to_timestamp is inlined, and becomes arithmetic on constants; that rules out STRICT, though
-- NULL gives NULL all the same.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_checked_time(id bigint,
	f @extschema@.snowflake_internal_format) RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	last_id CONSTANT bigint := @extschema@.snowflake_internal_highest(f.time_bits + f.node_bits + f.sequence_bits);
	tick CONSTANT bigint := id >> (f.node_bits + f.sequence_bits);
	result timestamptz;
BEGIN
	IF id NOT BETWEEN 0 AND last_id THEN
		RAISE 'ID % is out of range', id USING
			ERRCODE = 'numeric_value_out_of_range',
			DETAIL = format('IDs of layout %s lie between 0 and %s.', @extschema@.snowflake_internal_layout_text(f),
							last_id),
			HINT = 'Check that the value is a Snowflake ID, and pass the epoch and layout that it was made with.';
	END IF;

	result := @extschema@.snowflake_internal_tick_start(f, tick);
	IF result = 'infinity' THEN
		RAISE 'time of ID % is out of range', id USING
			ERRCODE = 'datetime_field_overflow',
			DETAIL = format('It lies %s ticks after the epoch, and timestamps end after %s ticks.', tick,
							@extschema@.snowflake_internal_tick_at(f, '294276-12-31 23:59:59.999999+00'::timestamptz,
																   false)),
			HINT = 'Pass the epoch and layout that the ID was made with.';
	END IF;
	RETURN result;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_checked_time(bigint, @extschema@.snowflake_internal_format) IS
	'internal: the time of an ID, or an error if it has none';

-- Seconds as a float are exact to the microsecond until the year 2100.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_time(id bigint, f @extschema@.snowflake_internal_format)
RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
	WHEN id >= 0 AND id >> (f.node_bits + f.sequence_bits)
		 <= least(@extschema@.snowflake_internal_highest(f.time_bits), (4102444800000 - f.epoch_ms) / f.tick_ms - 1)
	THEN pg_catalog.to_timestamp(
		((id >> (f.node_bits + f.sequence_bits)) * f.tick_ms + f.epoch_ms)::float8 / 1000::float8)
	ELSE @extschema@.snowflake_internal_checked_time(id, f) END;
COMMENT ON FUNCTION @extschema@.snowflake_internal_time(bigint, @extschema@.snowflake_internal_format) IS
	'internal: the same, inlined for the usual IDs';

-- A float holds 2^53 microseconds exactly, which is 2^43 milliseconds.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_exact_bits(f @extschema@.snowflake_internal_format)
RETURNS integer LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN f.node_bits + f.sequence_bits + least(f.time_bits, 43 - ceil(log(2, f.tick_ms))::integer);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_exact_bits(@extschema@.snowflake_internal_format) IS
	'internal: how many bits an ID may have to be decoded with floats';

-- An unprepared statement pays for every node of snowflake_to_timestamp's body, and for every step of folding it.  So
-- each constant comes whole from one of these four, whose own plans hold it if a format was chosen.  Only the first
-- then reads the record, and refuses another format.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_planned_bits() RETURNS integer
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
	RETURN CASE WHEN pg_catalog.int8eq(@extschema@.snowflake_internal_recorded_layout(),
									   (@extschema@.snowflake_internal_chosen())[2])
				THEN @extschema@.snowflake_internal_exact_bits(@extschema@.snowflake_internal_assumed_format())
				ELSE @extschema@.snowflake_internal_exact_bits(@extschema@.snowflake_internal_current_format()) END;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_planned_bits() IS
	'internal: the same, for the format in force';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_planned_shift() RETURNS integer
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
	RETURN pg_catalog.int4pl((@extschema@.snowflake_internal_assumed_format()).node_bits,
							 (@extschema@.snowflake_internal_assumed_format()).sequence_bits);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_planned_shift() IS
	'internal: how many bits lie below the time';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_planned_epoch() RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
	RETURN @extschema@.snowflake_internal_tick_start(@extschema@.snowflake_internal_assumed_format(), 0::bigint);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_planned_epoch() IS
	'internal: the epoch';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_planned_tick() RETURNS interval
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
	RETURN pg_catalog.interval_mul(interval '1 millisecond',
								   (@extschema@.snowflake_internal_assumed_format()).tick_ms::pg_catalog.float8);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_planned_tick() IS
	'internal: the length of a tick';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_rare_time(id bigint) RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN @extschema@.snowflake_internal_checked_time(id, @extschema@.snowflake_internal_current_format());
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_rare_time(bigint) IS
	'internal: the time of an ID that lies centuries after the epoch, or an error if it has none';

-- Adding an interval keeps this from counting as immutable once it is inlined, and so out of indexes.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_to_timestamp(id bigint) RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
	WHEN id >> @extschema@.snowflake_internal_planned_bits() = '0'
	THEN @extschema@.snowflake_internal_planned_epoch()
		 + (id >> @extschema@.snowflake_internal_planned_shift())::float8
		   * @extschema@.snowflake_internal_planned_tick()
	ELSE @extschema@.snowflake_internal_rare_time(id) END;
COMMENT ON FUNCTION @extschema@.snowflake_to_timestamp(bigint) IS
	'when this Snowflake ID was created';

-- A generated column is planned again for each statement, so the usual presets get an arm that is quick to fold.  Its
-- error depends on the ID, so that the planner leaves the texts unread.
CREATE OR REPLACE FUNCTION @extschema@.snowflake_to_timestamp(id bigint, epoch text, layout text DEFAULT '')
RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
	WHEN @extschema@.snowflake_internal_usual_epoch(epoch, layout) IS NULL
	THEN @extschema@.snowflake_internal_time(id, @extschema@.snowflake_internal_parse(epoch, layout))
	WHEN id >= '0'
	THEN to_timestamp(((id >> 22) + @extschema@.snowflake_internal_usual_epoch(epoch, layout))::float8 / '1000')
	ELSE @extschema@.snowflake_internal_checked_time(
		id, @extschema@.snowflake_internal_read_texts(CASE WHEN id IS NOT NULL THEN epoch END, layout)) END;
COMMENT ON FUNCTION @extschema@.snowflake_to_timestamp(bigint, text, text) IS
	'when this Snowflake ID of the given format was created';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_decode(id bigint, f @extschema@.snowflake_internal_format,
	OUT created_at timestamptz, OUT node_id integer, OUT sequence integer, OUT node_parts integer[])
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	created_at := @extschema@.snowflake_internal_time(id, f);
	node_id := (id >> CASE WHEN f.node_last THEN 0 ELSE f.sequence_bits END
				& @extschema@.snowflake_internal_highest(f.node_bits))::integer;
	sequence := (id >> CASE WHEN f.node_last THEN f.node_bits ELSE 0 END
				 & @extschema@.snowflake_internal_highest(f.sequence_bits))::integer;
	node_parts := CASE f.low_bits WHEN 0 THEN ARRAY[node_id]
		ELSE ARRAY[node_id >> f.low_bits, (node_id & @extschema@.snowflake_internal_highest(f.low_bits))::integer] END;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_decode(bigint, @extschema@.snowflake_internal_format) IS
	'internal: the parts of an ID';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_decode(id bigint,
	OUT created_at timestamptz, OUT node_id integer, OUT sequence integer, OUT node_parts integer[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	SELECT * INTO created_at, node_id, sequence, node_parts
	FROM @extschema@.snowflake_internal_decode(id, @extschema@.snowflake_internal_current_format());
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint) IS
	'time, node and sequence of this Snowflake ID';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_decode(id bigint, epoch text, layout text DEFAULT '',
	OUT created_at timestamptz, OUT node_id integer, OUT sequence integer, OUT node_parts integer[])
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	SELECT * INTO created_at, node_id, sequence, node_parts
	FROM @extschema@.snowflake_internal_decode(id, @extschema@.snowflake_internal_parse(epoch, layout));
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint, text, text) IS
	'time, node and sequence of this Snowflake ID of the given format';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_bound_of(created_at timestamptz,
	f @extschema@.snowflake_internal_format) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN coalesce(
		@extschema@.snowflake_internal_first_id(f, @extschema@.snowflake_internal_tick_at(f, created_at, true)),
					9223372036854775807);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_bound_of(timestamptz, @extschema@.snowflake_internal_format) IS
	'internal: the lowest ID whose time is not before this one';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_from_timestamp(created_at timestamptz) RETURNS bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN @extschema@.snowflake_internal_bound_of(created_at + interval '0',
											   @extschema@.snowflake_internal_planned_format());
COMMENT ON FUNCTION @extschema@.snowflake_from_timestamp(timestamptz) IS
	'the lowest Snowflake ID whose time is not before this one';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_from_timestamp(created_at timestamptz, epoch text,
	layout text DEFAULT '')
RETURNS bigint LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.snowflake_internal_bound_of(created_at, @extschema@.snowflake_internal_parse(epoch, layout));
COMMENT ON FUNCTION @extschema@.snowflake_from_timestamp(timestamptz, text, text) IS
	'the lowest Snowflake ID of the given format whose time is not before this one';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_compose(created_at timestamptz, node_id bigint,
	sequence bigint,
	f @extschema@.snowflake_internal_format)
RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	id CONSTANT bigint :=
		@extschema@.snowflake_internal_first_id(f,
			nullif(@extschema@.snowflake_internal_tick_at(f, created_at, false), -1));
BEGIN
	IF id IS NULL THEN
		RAISE 'time % is outside the format', @extschema@.snowflake_internal_utc(created_at) USING
			ERRCODE = 'datetime_field_overflow',
			DETAIL = format('The format holds times from %s until %s.',
							@extschema@.snowflake_internal_utc(@extschema@.snowflake_internal_tick_start(f, 0::bigint)),
							@extschema@.snowflake_internal_utc(
								@extschema@.snowflake_internal_tick_start(f, 1::bigint << f.time_bits))),
			HINT = 'Pass a time in that span, or use a format with an earlier epoch or more time bits.';
	END IF;
	PERFORM @extschema@.snowflake_internal_check_part('node ID', node_id, f.node_bits, 'Pass a node ID in that range.');
	PERFORM @extschema@.snowflake_internal_check_part('sequence', sequence, f.sequence_bits,
													  'Spread the rows of one tick over several node IDs.');

	RETURN id | CASE WHEN f.node_last THEN (sequence << f.node_bits) | node_id
					 ELSE (node_id << f.sequence_bits) | sequence END;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_compose(timestamptz, bigint, bigint,
	@extschema@.snowflake_internal_format) IS
	'internal: the ID with these parts';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_compose(created_at timestamptz, node_id bigint, sequence bigint)
RETURNS bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN @extschema@.snowflake_internal_compose(created_at + interval '0', node_id, sequence,
											  @extschema@.snowflake_internal_planned_format());
COMMENT ON FUNCTION @extschema@.snowflake_compose(timestamptz, bigint, bigint) IS
	'the Snowflake ID with these parts';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_compose(created_at timestamptz, node_id bigint, sequence bigint,
	epoch text, layout text DEFAULT '')
RETURNS bigint LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN @extschema@.snowflake_internal_compose(created_at, node_id, sequence,
											  @extschema@.snowflake_internal_parse(epoch, layout));
COMMENT ON FUNCTION @extschema@.snowflake_compose(timestamptz, bigint, bigint, text, text) IS
	'the Snowflake ID of the given format with these parts';
