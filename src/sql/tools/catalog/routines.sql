-- The users' functions and procedures, and which tables they have to do with.

CREATE FUNCTION user_routines() RETURNS TABLE (id oid, home oid, language name, code text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT p.oid, p.pronamespace, l.lanname, coalesce(pg_get_function_sqlbody(p.oid), p.prosrc)
	FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang
	WHERE p.oid >= 16384 AND p.pronamespace <> 'snowflake_private'::regnamespace
	  AND l.lanname NOT IN ('c', 'internal')
	  AND p.oid NOT IN (SELECT objid FROM pg_depend WHERE (refclassid, deptype) = ('pg_extension'::regclass, 'e'))
	  AND p.pronamespace NOT IN (SELECT w.id FROM snowflake_private.work_namespaces() w)
	  AND NOT snowflake_private.is_ours(p.pronamespace, p.proname);
END $$;
COMMENT ON FUNCTION user_routines IS 'the routines that have a text, and belong to no extension';

-- This goes by the bare names, anywhere in a routine's signature or text, so it finds too many rather than too few.
-- They are looked up by their first words.
CREATE FUNCTION mentions(names name[]) RETURNS TABLE (routine oid, mentioned text[])
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	gap CONSTANT text := '[^a-z0-9_]+';
BEGIN
	RETURN QUERY
	WITH by_word AS MATERIALIZED (
		SELECT jsonb_object_agg(word, list)
		FROM (SELECT (regexp_split_to_array(lower(name), gap))[1] AS word, array_agg(DISTINCT name) AS list
			  FROM unnest(names) AS name GROUP BY 1) AS grouped),
	written AS MATERIALIZED (
		SELECT id, lower(concat_ws(' ', '', pg_get_function_arguments(id), pg_get_function_result(id), code)
						 COLLATE "C") AS text
		FROM snowflake_private.user_routines())
	SELECT id, array_agg(DISTINCT name)
	FROM written, regexp_split_to_table(text, gap) AS word, jsonb_array_elements_text((TABLE by_word) -> word) AS name
	WHERE strpos(text, lower(replace(name, '"', '""') COLLATE "C")) > 0
	GROUP BY id;
END $$;
COMMENT ON FUNCTION mentions IS 'the routines that mention any of these names';

-- A connection keeps the types that PL/pgSQL found for %TYPE, for rows and for records, until the routine is altered.
CREATE FUNCTION stale_routines(holders holder[], dependents dependent[]) RETURNS SETOF oid
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	changed CONSTANT oid[] := ARRAY(
		SELECT relation FROM unnest(holders) WHERE is_narrow
		UNION SELECT relation FROM unnest(dependents) WHERE is_relation);
BEGIN
	RETURN QUERY
	WITH relation AS (SELECT relname, reltype FROM pg_class WHERE oid = ANY (changed)),
	affected (id) AS (
		SELECT m.routine FROM snowflake_private.mentions(ARRAY(
			SELECT relname FROM relation
			UNION ALL
			SELECT proname FROM pg_proc
			WHERE oid >= 16384 AND (prorettype IN (SELECT reltype FROM relation)) IS TRUE)) m
		UNION
		SELECT tgfoid FROM pg_trigger WHERE tgfoid >= 16384 AND (tgrelid IN (SELECT unnest(changed))) IS TRUE)
	SELECT id FROM snowflake_private.user_routines()
	WHERE language = 'plpgsql' AND (id IN (TABLE affected)) IS TRUE AND NOT pg_is_other_temp_schema(home);
END $$;
COMMENT ON FUNCTION stale_routines IS 'the routines that may hold on to the narrow types';
