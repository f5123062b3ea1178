-- The fixed UTC grid that partitions lie on.  It starts on 2001-01-01, which was a Monday as well as the first day of
-- a year.

CREATE FUNCTION grid(start_at timestamptz, end_at timestamptz, step interval)
RETURNS TABLE (cell_start timestamptz, cell_end timestamptz)
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
	origin CONSTANT timestamptz := make_timestamptz(2001, 1, 1, 0, 0, 0);
	max_cells CONSTANT integer := 10000;
	months CONSTANT numeric := extract(year FROM step) * 12 + extract(month FROM step);
	seconds CONSTANT numeric := extract(epoch FROM step);
	first_cell numeric;
	last_cell numeric;
BEGIN
	IF (start_at < end_at AND isfinite(start_at) AND isfinite(end_at)) IS NOT TRUE THEN
		RAISE 'invalid span of partitions' USING
			ERRCODE = 'invalid_parameter_value',
			DETAIL = format('The span is from %L to %L.', start_at, end_at),
			HINT = 'Pass two finite times, the earlier one first.';
	END IF;
	IF (isfinite(step) AND seconds >= 1 AND seconds = trunc(seconds)
		AND (months = 0 OR date_trunc('month', step)::text = step::text)) IS NOT TRUE
	THEN
		RAISE 'invalid step between partitions' USING
			ERRCODE = 'invalid_parameter_value',
			DETAIL = format('The step is %L.', step),
			HINT = 'Pass whole months, or else whole seconds or more, such as ''1 day''; '
				   'months cannot be mixed with days.';
	END IF;

	WITH edge (moment) AS (VALUES (start_at), (end_at - interval '1 microsecond')),
	since_origin AS (
		SELECT extract(epoch FROM moment) - extract(epoch FROM origin) AS in_seconds,
			   (extract(year FROM moment) - 2001) * 12 + extract(month FROM moment) - 1 AS in_months
		FROM edge),
	numbered AS (
		SELECT floor(CASE WHEN months = 0 THEN in_seconds / seconds ELSE in_months / months END) AS cell
		FROM since_origin)
	SELECT min(cell), max(cell) INTO first_cell, last_cell FROM numbered;

	IF last_cell - first_cell >= max_cells THEN
		RAISE 'cannot create more than % partitions in one call', max_cells USING
			ERRCODE = 'program_limit_exceeded',
			DETAIL = format('The span takes %s partitions of %s.', last_cell - first_cell + 1, step),
			HINT = 'Use a longer step, or call it for a shorter span at a time.';
	END IF;

	RETURN QUERY
	SELECT origin + step * cell::float8, origin + step * (cell + 1)::float8
	FROM generate_series(first_cell, last_cell) AS cell;
END $$;
COMMENT ON FUNCTION grid IS 'the cells of the UTC grid that touch a span';

CREATE FUNCTION min_id(bound timestamptz, inclusive boolean) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN nullif(coalesce(@extschema@.snowflake_internal_max_id(bound, NOT inclusive), -1),
				  @extschema@.snowflake_internal_max_id('infinity'::timestamptz, true)) + 1;
END $$;
COMMENT ON FUNCTION min_id IS 'the lowest ID after a time, or NULL';
