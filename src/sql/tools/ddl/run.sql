-- Running the statements that the tools write.

-- Constraints, indexes and event triggers may rely on the caller's search_path.  The settings are those under which a
-- printed definition means what it did.
CREATE FUNCTION run_statements(statements text[], search_path text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET standard_conforming_strings = on SET array_nulls = on SET transform_null_equals = off SET xmloption = content
SET default_tablespace = '' AS $$
DECLARE
	statement text;
BEGIN
	PERFORM set_config('search_path', search_path, true);
	FOREACH statement IN ARRAY coalesce(statements, '{}') LOOP
		CONTINUE WHEN statement IS NULL;
		EXECUTE statement;
	END LOOP;
END $$;
COMMENT ON FUNCTION run_statements IS 'run statements under the caller''s search_path';
