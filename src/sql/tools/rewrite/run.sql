-- Carrying out a request in one transaction.

CREATE FUNCTION prepare_rewrite(request request, OUT lines plan_line[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	change snowflake_private.change;
BEGIN
	change := snowflake_private.resolve(request);
	lines := snowflake_private.approve(change);
	lines := lines || snowflake_private.rewrite_lines(change);
	RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN;
END $$;
COMMENT ON FUNCTION prepare_rewrite IS 'the plan for a request, or an error if it is refused';

-- The plan is made twice: a blocked one then locks nothing, and the one that runs has missed no change.
CREATE FUNCTION rewrite(request request) RETURNS SETOF plan_line
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	lines snowflake_private.plan_line[] := snowflake_private.prepare_rewrite(request);
BEGIN
	PERFORM snowflake_private.take_locks(l.locks) FROM unnest(lines) l;
	lines := snowflake_private.prepare_rewrite(request);
	PERFORM snowflake_private.run_statements(ARRAY(SELECT statement FROM unnest(lines)), request.search_path);
	RETURN QUERY SELECT * FROM unnest(lines);
END $$;
COMMENT ON FUNCTION rewrite IS 'carry out a request, and return the plan that was run';
