-- Questions to the catalogs that both partitions and conversion ask.

CREATE OR REPLACE FUNCTION snowflake_internal_base_type(given regtype) RETURNS regtype
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	below CONSTANT regtype := (SELECT t.typbasetype FROM pg_type t WHERE t.oid = given AND t.typtype = 'd');
BEGIN
	RETURN coalesce(@extschema@.snowflake_internal_base_type(below), given);
END $$;
COMMENT ON FUNCTION snowflake_internal_base_type(regtype) IS
	'internal: the type below any domains';
