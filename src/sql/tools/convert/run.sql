-- Running a plan.

CREATE FUNCTION approved_plan(request request, path name[], force boolean) RETURNS plan_line[]
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	lines CONSTANT snowflake_private.plan_line[] := ARRAY(SELECT snowflake_private.plan(request, path, true));
	tables CONSTANT regclass[] := ARRAY(SELECT DISTINCT unnest(request.tables || request.column_tables));
	shown CONSTANT integer := 20;
	objections CONSTANT text[] :=
		ARRAY(SELECT message FROM unnest(lines) WHERE kind = 'blocker' OR kind = 'risk' AND NOT force);
BEGIN
	IF cardinality(objections) > 0 THEN
		RAISE 'cannot % % yet', request.task,
			CASE cardinality(tables) WHEN 1 THEN 'table ' || tables[1] ELSE cardinality(tables) || ' tables' END USING
			ERRCODE = 'object_not_in_prerequisite_state',
			DETAIL = concat_ws(E'\n', array_to_string(objections[:shown], E'\n'),
							   'There are ' || nullif(greatest(cardinality(objections) - shown, 0), 0) || ' more.'),
			HINT = CASE WHEN request.is_online THEN '' ELSE 'Nothing was changed. ' END || CASE (lines[1]).kind
				WHEN 'blocker' THEN concat('Remove the blockers and try again.', CASE request.task WHEN 'widen' THEN
					' To leave out a column with no foreign key, put "@snowflake ignore" in its comment.' END)
				ELSE 'Remove each risk, or put "@snowflake ignore" in its object''s comment, or accept them all with '
					 'force => true.' END
				|| CASE request.task WHEN 'convert' THEN ' snowflake_convert_tables_plan() shows the whole plan.'
									 WHEN 'widen' THEN ' snowflake_widen_plan() shows the whole plan.' ELSE '' END;
	END IF;
	RETURN lines;
END $$;
COMMENT ON FUNCTION approved_plan IS 'a plan, or an error if it has a blocker, or without force a risk';

-- The plan is made twice: a blocked one then locks nothing, and the one that runs has missed no change.
-- The settings are those under which the plan's definitions mean what they did.
CREATE FUNCTION run_plan(request request, force boolean) RETURNS SETOF plan_line
LANGUAGE plpgsql STRICT
SET standard_conforming_strings = on SET array_nulls = on SET transform_null_equals = off SET xmloption = content
SET default_tablespace = '' AS $$
DECLARE
	path CONSTANT pg_catalog.name[] := pg_catalog.current_schemas(true);
	line snowflake_private.plan_line;
BEGIN
	PERFORM snowflake_private.take_locks(l.locks)
	FROM pg_catalog.unnest(snowflake_private.approved_plan(request, path, force)) l;

	FOREACH line IN ARRAY snowflake_private.approved_plan(request, path, force) LOOP
		IF line.statement IS NOT NULL THEN
			EXECUTE line.statement;
		END IF;
		RETURN NEXT line;
	END LOOP;
END $$;
COMMENT ON FUNCTION run_plan IS 'carry out a request, and return the plan that was run';
