\echo Use "CREATE EXTENSION snowflake" or "ALTER EXTENSION snowflake UPDATE" to load this file. \quit

-- "make" joins this script from the files in src/sql/.
--
-- The extension is trusted, so this runs as a superuser in a schema where others may have created objects.  Every
-- call here either matches its function's argument types exactly, or is resolved under a fixed search_path.

-- For end.sql and updates/grants.sql, which set the rights of only the new functions.
SELECT pg_catalog.set_config('snowflake_install.old_functions',
							 coalesce(pg_catalog.array_agg(oid), '{}')::pg_catalog.text, true)
FROM pg_catalog.pg_proc WHERE proname OPERATOR(pg_catalog.~) '^snowflake_';
