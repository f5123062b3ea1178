-- What every update of the extension does ahead of today's definitions.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
	extension CONSTANT oid := (SELECT oid FROM pg_extension WHERE extname = 'snowflake');
	removal text;
BEGIN
	-- This script finds its objects by their schema's name, which that schema's owner could give to another meanwhile.
	-- The row lock makes a rename wait.
	PERFORM FROM pg_namespace n JOIN pg_extension e ON e.extnamespace = n.oid
	WHERE e.oid = extension AND nspname = (parse_ident('@extschema@'))[1] FOR SHARE OF n;
	IF NOT FOUND THEN
		RAISE 'the schema of extension "snowflake" was renamed during its update' USING
			ERRCODE = 'object_in_use',
			DETAIL = 'The update would use objects of another schema, with a superuser''s rights.',
			HINT = 'Run the update again.';
	END IF;

	-- pgEdge's extension has the same name, and some of the same versions.
	IF to_regprocedure('@extschema@.snowflake_internal_status()') IS NULL THEN
		RAISE 'extension "snowflake" in this database does not belong to the installed package' USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = 'It was created by another extension of the same name, such as pgEdge''s.',
			HINT = 'Install that extension''s package again, or move the tables to this one as its manual describes.';
	END IF;

	-- The tools' helpers, types and schema are made anew.  Those in C stay, since public functions depend on some.
	FOR removal IN
		WITH member AS (
			SELECT classid, objid FROM pg_depend
			WHERE (refclassid, refobjid, deptype) = ('pg_extension'::regclass, extension, 'e')),
		helper (place, kind, name, home, own_name) AS (
			SELECT 0, 'EVENT TRIGGER', quote_ident(evtname), NULL::oid, evtname FROM pg_event_trigger
			WHERE (tableoid, oid) IN (TABLE member)
			UNION ALL
			SELECT 1, 'ROUTINE', oid::regprocedure::text, pronamespace, proname FROM pg_proc
			WHERE (tableoid, oid) IN (TABLE member) AND probin IS NULL
			UNION ALL
			SELECT 2, 'TYPE', oid::regtype::text, typnamespace, typname FROM pg_type
			WHERE (tableoid, oid) IN (TABLE member) AND typtype = 'c'
			UNION ALL
			SELECT 3, 'SCHEMA', oid::regnamespace::text, oid, NULL FROM pg_namespace
			WHERE (tableoid, oid) IN (TABLE member))
		SELECT format('DROP %s %s', kind, string_agg(name, ', ')) FROM helper
		WHERE home = to_regnamespace('snowflake_private') OR starts_with(own_name, 'snowflake_internal_')
		GROUP BY place, kind ORDER BY place
	LOOP
		EXECUTE removal;
	END LOOP;
END $$;

SET LOCAL search_path = @extschema@, pg_temp;
