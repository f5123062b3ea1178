-- The phase of each table's work, which outlasts the call.

CREATE FUNCTION phases() RETURNS text[]
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN '{copying, indexing, replaying, ready, waiting, swapping}'::text[];
END $$;
COMMENT ON FUNCTION phases IS 'the phases of a table''s copy';

-- The number is ten million times the phase, and a million times the fraction.
CREATE FUNCTION record_phase(homes name[], phase text, fraction double precision) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM setval(snowflake_private.work_relation(unnest(homes), '_progress'::text),
				   (1e7 * array_position(snowflake_private.phases(), phase) + 1e6 * fraction)::bigint);
END $$;
COMMENT ON FUNCTION record_phase IS 'tell other connections how far this work is';

-- The caller hears of each phase once for a unit.  Until all members are built, the phase is that of the next.
CREATE FUNCTION show_phase(INOUT run run, phase text, fraction double precision)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	number CONSTANT integer := array_position(snowflake_private.phases(), phase);
	homes CONSTANT name[] := (run.unit).homes;
BEGIN
	IF number > coalesce(array_position(snowflake_private.phases(), run.phase), 0) THEN
		RAISE NOTICE 'widening %: %', (run.queue[1]).unit, phase;
		run.phase := phase;
	END IF;
	PERFORM snowflake_private.record_phase(
		coalesce(nullif(homes[run.built + 1:run.built + 1], '{}'), homes), phase, fraction);
END $$;
COMMENT ON FUNCTION show_phase IS 'tell the caller and other connections how far the work is';

CREATE FUNCTION shown_phase(home name, OUT phase text, OUT fraction real)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	number bigint;
BEGIN
	number := pg_sequence_last_value(snowflake_private.work_relation(home, '_progress'::text));
	RAISE SQLSTATE 'SF000';		-- gives back the lock, which would hold up the swap
EXCEPTION WHEN SQLSTATE 'SF000' OR internal_error OR insufficient_privilege THEN
	phase := coalesce((snowflake_private.phases())[least(number / 10000000, 99)], 'copying');
	fraction := least(coalesce(number, 0) % 10000000 / 1e6, 1);
END $$;
COMMENT ON FUNCTION shown_phase IS 'what record_phase() last said of this work';

CREATE FUNCTION progress() RETURNS TABLE (relation regclass, phase text, fraction real)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT w.relation, p.phase, p.fraction
	FROM snowflake_private.work_schemas() w, snowflake_private.shown_phase(home) p
	WHERE snowflake_private.work_relation(home, '_tripwire'::text) IS NULL
	UNION
	SELECT k.relation, 'validating', 0 FROM snowflake_private.unvalidated_keys() k
	UNION
	SELECT view, 'refreshing', 0 FROM snowflake_private.stale_views() AS view
	ORDER BY 1, 2;
END $$;
COMMENT ON FUNCTION progress IS 'all unfinished work';
