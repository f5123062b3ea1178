-- Partitions by creation time.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_partitions(parent regclass)
RETURNS TABLE (partition regclass, start_at timestamptz, end_at timestamptz)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY
	SELECT p.partition, times.start_at, times.end_at
	FROM snowflake_private.partitions(parent) p LEFT JOIN snowflake_private.id_times(p.ids) times ON true
	ORDER BY p.ids;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_partitions(regclass) IS
	'the span of creation times that each partition holds';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_create_partitions(parent regclass, start_at timestamptz,
	end_at timestamptz, step interval)
RETURNS SETOF regclass LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY SELECT pg_catalog.unnest(
		snowflake_private.create_partitions(parent, start_at, end_at, step, pg_catalog.current_setting('search_path')));
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_create_partitions(regclass, timestamptz, timestamptz, interval) IS
	'create the partitions that are missing in a span of creation times';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_drop_partitions(parent regclass, older_than timestamptz,
	detach_only boolean DEFAULT false)
RETURNS SETOF text LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY SELECT pg_catalog.unnest(
		snowflake_private.drop_partitions(parent, older_than, detach_only, pg_catalog.current_setting('search_path')));
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_drop_partitions(regclass, timestamptz, boolean) IS
	'drop the partitions whose rows were all created before this time';
