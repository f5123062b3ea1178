-- Running a plan.

CREATE OR REPLACE FUNCTION snowflake_internal_approved_plan(tables regclass[], keys name[], path name[], force boolean)
RETURNS snowflake_internal_line[]
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	lines CONSTANT @extschema@.snowflake_internal_line[] :=
		ARRAY(SELECT @extschema@.snowflake_internal_plan(tables, keys, path, true));
	shown CONSTANT integer := 20;
	objections CONSTANT text[] :=
		ARRAY(SELECT message FROM unnest(lines) WHERE kind = 'blocker' OR kind = 'risk' AND NOT force);
BEGIN
	IF cardinality(objections) > 0 THEN
		RAISE 'cannot convert % yet',
			CASE cardinality(tables) WHEN 1 THEN 'table ' || tables[1] ELSE cardinality(tables) || ' tables' END USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = concat_ws(E'\n', array_to_string(objections[:shown], E'\n'),
							   'The plan has ' || nullif(greatest(cardinality(objections) - shown, 0), 0) || ' more.'),
			HINT = CASE (lines[1]).kind
				WHEN 'blocker' THEN 'Nothing was changed. Remove the blockers and try again; '
				ELSE 'Nothing was changed. Remove these risks, or accept them with force => true; ' END
				|| 'snowflake_convert_tables_plan() or snowflake_convert_plan() shows the whole plan.';
	END IF;
	RETURN lines;
END $$;
COMMENT ON FUNCTION snowflake_internal_approved_plan(regclass[], name[], name[], boolean) IS
	'internal: a plan, or an error if it has a blocker, or without force a risk';

-- The plan is made twice: a blocked one then locks nothing, and the one that runs has missed no change.
--
-- The functions from here on keep the caller's search_path, which constraints, indexes and event triggers may rely on,
-- and so use no unqualified name.  The settings are those under which the plan's definitions mean what they did.
CREATE OR REPLACE FUNCTION snowflake_internal_convert(tables regclass[], keys name[], force boolean)
RETURNS SETOF snowflake_internal_line
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
SET standard_conforming_strings = on SET array_nulls = on SET transform_null_equals = off SET xmloption = content
SET default_tablespace = '' AS $$
DECLARE
	path CONSTANT pg_catalog.name[] := pg_catalog.current_schemas(true);
	line @extschema@.snowflake_internal_line;
BEGIN
	PERFORM @extschema@.snowflake_internal_take_locks(l.locks)
	FROM pg_catalog.unnest(@extschema@.snowflake_internal_approved_plan(tables, keys, path, force)) l;

	FOREACH line IN ARRAY @extschema@.snowflake_internal_approved_plan(tables, keys, path, force) LOOP
		IF line.statement IS NOT NULL THEN
			EXECUTE line.statement;
		END IF;
		RETURN NEXT line;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_internal_convert(regclass[], name[], boolean) IS
	'internal: convert these keys, and return the plan that was run';

CREATE OR REPLACE FUNCTION snowflake_convert_tables(tables regclass[] DEFAULT NULL, force boolean DEFAULT false)
RETURNS SETOF text LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	RETURN QUERY
	SELECT l.statement
	FROM @extschema@.snowflake_internal_table_keys(tables) k,
		 @extschema@.snowflake_internal_convert(k.relations, k.keys, force IS TRUE) l
	WHERE l.statement IS NOT NULL;
END $$;
COMMENT ON FUNCTION snowflake_convert_tables(regclass[], boolean) IS
	'convert the keys of these tables, or of the whole database, to Snowflake IDs';

CREATE OR REPLACE FUNCTION snowflake_convert(tbl regclass, col name DEFAULT NULL) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	line @extschema@.snowflake_internal_line;
BEGIN
	FOR line IN
		SELECT * FROM @extschema@.snowflake_internal_convert(
			ARRAY[tbl], ARRAY[@extschema@.snowflake_internal_key_name(tbl, col)], true)
	LOOP
		IF line.kind OPERATOR(pg_catalog.=) 'risk' THEN
			RAISE WARNING 'converting table % may have broken the application', tbl USING DETAIL = line.message;
		ELSIF line.statement IS NOT NULL THEN
			RETURN NEXT @extschema@.snowflake_internal_standalone(line);
		END IF;
	END LOOP;
END $$;
COMMENT ON FUNCTION snowflake_convert(regclass, name) IS
	'convert a key, and all that references it, to Snowflake IDs';
