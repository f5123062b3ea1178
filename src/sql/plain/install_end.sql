-- Rights, and tidying up.

-- Inserts and decoding must work for everyone.  The tools are left to the default privileges.
DECLARE
	member regprocedure;
BEGIN
	FOR member IN
		SELECT oid FROM pg_proc
		WHERE pronamespace = '@extschema@'::regnamespace
		  AND (proname = ANY (core_names) OR starts_with(proname, 'snowflake_internal_'))
		  AND oid <> ALL (current_setting('snowflake_install.old_functions')::oid[])
	LOOP
		EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', member);
	END LOOP;
	IF NOT current_setting('snowflake_install.had_status')::boolean THEN
		GRANT SELECT ON @extschema@.snowflake_status TO PUBLIC;
	END IF;
END;

-- A new view gets a row, so that a setup can refresh it concurrently.  A format that is known becomes part of the
-- schema.
PERFORM @extschema@.snowflake_internal_replan();
PERFORM @extschema@.snowflake_internal_repair();
PERFORM @extschema@.snowflake_internal_write_home(NULL, NULL, NULL)
FROM @extschema@.snowflake_internal_home() WHERE view IS NULL;
PERFORM @extschema@.snowflake_internal_make_home();
PERFORM @extschema@.snowflake_internal_write_chosen(formats[1])
FROM @extschema@.snowflake_internal_known_formats((@extschema@.snowflake_internal_stored_row()).format)
WHERE @extschema@.snowflake_internal_chosen() IS NULL AND cardinality(formats) > 0;

-- What an older release has left.  One statement drops the helpers, since they depend on each other.
DECLARE
	unused CONSTANT text := (
		SELECT string_agg(oid::regprocedure::text, ', ') FROM pg_proc
		WHERE pronamespace = '@extschema@'::regnamespace AND starts_with(proname, 'snowflake_internal_')
		  AND procost = 0.5);
BEGIN
	IF unused IS NOT NULL THEN
		EXECUTE 'DROP FUNCTION ' || unused;
	END IF;
	DROP TYPE IF EXISTS @extschema@.snowflake_internal_holder, @extschema@.snowflake_internal_dependent,
		@extschema@.snowflake_internal_finding, @extschema@.snowflake_internal_line;
END;
