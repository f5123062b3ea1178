-- What the code in src/sql/shared/ needs to know of the generator, besides the decoders.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_format_span(OUT epoch timestamptz,
	OUT exhausted_at timestamptz)
LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
	SELECT @extschema@.snowflake_internal_tick_start(f, 0::bigint), @extschema@.snowflake_internal_format_end(f)
	FROM @extschema@.snowflake_internal_read_format() f
$$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_format_span() IS
	'internal: the times that IDs can hold';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_format_is_private() RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN false;
COMMENT ON FUNCTION @extschema@.snowflake_internal_format_is_private() IS
	'internal: no connection has a format of its own here';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_generator(OUT problem text, OUT next_at timestamptz,
	OUT format_is_chosen boolean)
LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
	SELECT s.problem, s.clock + s.clock_behind, s.format_recorded FROM @extschema@.snowflake_internal_status() s
$$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_generator() IS
	'internal: why no ID can be issued, or else the time of the next one; and whether a format is recorded';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_presets() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
	SELECT array_agg(name) FROM @extschema@.snowflake_internal_preset_formats()
$$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_presets() IS
	'internal: the names of the presets';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_min_id(bound timestamptz, inclusive boolean) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	f CONSTANT @extschema@.snowflake_internal_format := @extschema@.snowflake_internal_planned_format();
BEGIN
	RETURN @extschema@.snowflake_internal_first_id(
		f, @extschema@.snowflake_internal_tick_at(f, bound, inclusive) + (NOT inclusive)::integer);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_min_id(timestamptz, boolean) IS
	'internal: the lowest ID after a time, or NULL';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_max_id(bound timestamptz, inclusive boolean) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	f CONSTANT @extschema@.snowflake_internal_format := @extschema@.snowflake_internal_planned_format();
BEGIN
	RETURN nullif(coalesce(@extschema@.snowflake_internal_min_id(bound, NOT inclusive) - 1,
						   @extschema@.snowflake_internal_highest(f.time_bits + f.node_bits + f.sequence_bits)), -1);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_max_id(timestamptz, boolean) IS
	'internal: the highest ID before a time, or NULL';
