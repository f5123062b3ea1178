-- What every update of the extension does last: a format that is recorded becomes part of the schema.
SET LOCAL search_path = pg_catalog, pg_temp;

SELECT @extschema@.snowflake_setup(-1, NULL::text, ''::text)
FROM @extschema@.snowflake_internal_status() WHERE format_recorded;
