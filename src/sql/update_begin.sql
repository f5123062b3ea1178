\echo Use "ALTER EXTENSION snowflake UPDATE" to load this file. \quit

-- The update from 1.0 to 1.1, which "make" joins from the files in src/sql/.  A fresh install runs it too.
--
-- The extension is trusted, so this runs as a superuser in a schema where others may have created objects.  Every
-- call here either matches its function's argument types exactly, or is resolved under a fixed search_path.
