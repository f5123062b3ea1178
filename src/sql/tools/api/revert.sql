-- Feeding Snowflake keys from sequences again.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_revert_tables(tables regclass[] DEFAULT NULL) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY SELECT snowflake_private.rewrite(snowflake_private.new_request('revert'::pg_catalog.text, tables));
	PERFORM snowflake_private.warn_of_leftovers(tables);
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_revert_tables(regclass[]) IS
	'feed the Snowflake keys of these tables, or of the whole database, from sequences again';
