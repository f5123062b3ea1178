-- The end of a range of IDs, as src/functions/bounds.c gives it to the tools.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_internal_max_id(bound timestamptz, inclusive boolean) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	f CONSTANT @extschema@.snowflake_internal_format := @extschema@.snowflake_internal_planned_format();
	next_tick CONSTANT bigint := @extschema@.snowflake_internal_tick_at(f, bound, NOT inclusive) + inclusive::integer;
BEGIN
	RETURN nullif(coalesce(@extschema@.snowflake_internal_first_id(f, next_tick) - 1,
						   @extschema@.snowflake_internal_highest(f.time_bits + f.node_bits + f.sequence_bits)), -1);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_internal_max_id(timestamptz, boolean) IS
	'internal: the highest ID before a time, or NULL';
