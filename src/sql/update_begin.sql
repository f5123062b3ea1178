\echo Use "ALTER EXTENSION snowflake UPDATE" to load this file. \quit

-- The update from 1.0 to 1.1, which "make" joins from the files in src/sql/.  A fresh install runs it too.
--
-- The extension is trusted, so this runs as a superuser in a schema where others may have created objects.  Every
-- call here either matches its function's argument types exactly, or is resolved under a fixed search_path.

-- pgEdge's extension has the same name, and had a version 1.0 too.
DO $$
BEGIN
	IF pg_catalog.to_regprocedure('@extschema@.snowflake_internal_status()') IS NULL THEN
		RAISE 'extension "snowflake" in this database does not belong to the installed package' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'It was created by another extension of the same name, such as pgEdge''s.',
			HINT = 'Install that extension''s package again, or move the tables to this one as its manual describes.';
	END IF;
END $$;

DROP FUNCTION @extschema@.snowflake_internal_missing_partitions(regclass, timestamptz, timestamptz, interval),
	@extschema@.snowflake_internal_key_columns(regclass, name),
	@extschema@.snowflake_internal_widening_blockers(regclass, name),
	@extschema@.snowflake_internal_key_blockers(regclass, name, bigint),
	@extschema@.snowflake_internal_convert_notes(regclass, name, bigint),
	@extschema@.snowflake_internal_convert_steps(regclass, name),
	@extschema@.snowflake_internal_convert_ddl(regclass, name);

-- For update_end.sql, which has to tell the new functions from the old.
SELECT pg_catalog.set_config('snowflake_update.old_functions', pg_catalog.array_agg(oid)::pg_catalog.text, true)
FROM pg_catalog.pg_proc WHERE proname OPERATOR(pg_catalog.~) '^snowflake_';
