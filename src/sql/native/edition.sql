-- What the code in src/sql/shared/ needs to know of the generator, besides the decoders and the bounds.

CREATE OR REPLACE FUNCTION snowflake_internal_format_span(OUT epoch timestamptz, OUT exhausted_at timestamptz)
LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
	SELECT s.epoch, s.exhausted_at FROM @extschema@.snowflake_internal_status() s
$$;
COMMENT ON FUNCTION snowflake_internal_format_span() IS
	'internal: the times that IDs can hold';

CREATE OR REPLACE FUNCTION snowflake_internal_format_is_private() RETURNS boolean
LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
	SELECT NOT s.format_recorded AND EXISTS (
		SELECT FROM pg_settings
		WHERE name IN ('snowflake.epoch', 'snowflake.layout')
		  AND source IN ('session', 'client', 'user', 'database user'))
	FROM @extschema@.snowflake_internal_status() s
$$;
COMMENT ON FUNCTION snowflake_internal_format_is_private() IS
	'internal: whether the format is not recorded, and set for this connection or role only';

CREATE OR REPLACE FUNCTION snowflake_internal_generator(OUT problem text, OUT next_at timestamptz,
	OUT format_is_chosen boolean)
LANGUAGE sql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
	SELECT s.problem, s.clock + s.clock_behind,
		   s.format_recorded OR EXISTS (
				SELECT FROM pg_settings WHERE name IN ('snowflake.epoch', 'snowflake.layout') AND source <> 'default')
	FROM @extschema@.snowflake_internal_status() s
$$;
COMMENT ON FUNCTION snowflake_internal_generator() IS
	'internal: why no ID can be issued, or else the time of the next one; and whether a format is recorded or set';

CREATE OR REPLACE FUNCTION snowflake_internal_presets() RETURNS text[]
	AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION snowflake_internal_presets() IS
	'internal: the names of the presets';
