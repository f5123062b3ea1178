-- The shared sources run as in an extension's script.  Their bodies are text, and bind nothing yet.
SET LOCAL search_path = @extschema@, pg_temp;
