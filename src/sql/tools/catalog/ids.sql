-- Where the generator, a sequence and a table's IDs stand.

CREATE FUNCTION generators() RETURNS oid[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY['@extschema@.snowflake_id()', '@extschema@.snowflake_nextval()']::regprocedure[];
END $$;
COMMENT ON FUNCTION generators IS 'the functions that issue IDs';

-- Serial IDs decode to the first day of the epoch, which a sequence does not count past.
CREATE FUNCTION serial_limit() RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN @extschema@.snowflake_from_timestamp((@extschema@.snowflake_internal_status()).epoch + interval '24h');
END $$;
COMMENT ON FUNCTION serial_limit IS 'the ID below which IDs are taken to come from a sequence';

CREATE FUNCTION coming_id(delay interval) RETURNS bigint
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	next_at CONSTANT timestamptz := (SELECT clock + clock_behind FROM @extschema@.snowflake_internal_status());
BEGIN
	RETURN @extschema@.snowflake_from_timestamp(coalesce(next_at, clock_timestamp()) + delay);
END $$;
COMMENT ON FUNCTION coming_id IS 'the lowest ID of a time that lies so long after the generator''s own';

CREATE FUNCTION id_span(tbl regclass, col name, OUT lowest bigint, OUT highest bigint)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
SET constraint_exclusion = off SET enable_seqscan = on AS $$
BEGIN
	EXECUTE format('SELECT min(%I), max(%1$I) FROM %s', col, tbl) INTO lowest, highest;
	RAISE SQLSTATE 'SF000';		-- gives back the locks
EXCEPTION
	WHEN SQLSTATE 'SF000' THEN
		RETURN;
	-- The table has just been dropped or renamed, so the caller has to plan again.
	WHEN undefined_table OR syntax_error THEN
		RAISE lock_not_available;
END $$;
COMMENT ON FUNCTION id_span IS 'the lowest and the highest value of a column';

CREATE FUNCTION next_value(sequence regclass) RETURNS numeric
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	result numeric;
BEGIN
	EXECUTE format('SELECT last_value + is_called::integer * $1 FROM %s', sequence) INTO result
	USING (SELECT seqincrement::numeric FROM pg_sequence WHERE seqrelid = sequence);
	RETURN result;
END $$;
COMMENT ON FUNCTION next_value IS 'the value that a sequence would give next';

CREATE FUNCTION newest_id() RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN least(snowflake_private.coming_id(interval '1us') - 1,
				 @extschema@.snowflake_internal_max_id('infinity'::timestamptz, true));
END $$;
COMMENT ON FUNCTION newest_id IS 'an ID that none so far lies above';
