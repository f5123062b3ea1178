-- What the public functions have in common: a call as a request, and a request's plan.

CREATE FUNCTION new_request(task text, tables regclass[], key name DEFAULT NULL, columns text[] DEFAULT NULL,
	is_online boolean DEFAULT false, force boolean DEFAULT false,
	search_path text DEFAULT current_setting('search_path'), path name[] DEFAULT current_schemas(true)) RETURNS request
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (task, tables, key, columns, is_online IS NOT FALSE, force IS TRUE, true, search_path, path);
END $$;
COMMENT ON FUNCTION new_request IS 'a request; the last two defaults are evaluated under the caller''s search_path';

-- An online plan with a blocker has no statements, since they could not be run as they stand.
CREATE FUNCTION plan_lines(request request) RETURNS plan_line[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
	change snowflake_private.change;
	lines snowflake_private.plan_line[];
BEGIN
	request.will_run := false;
	change := snowflake_private.resolve(request);
	lines := snowflake_private.review(change);
	IF NOT request.is_online THEN
		lines := lines || ARRAY(SELECT snowflake_private.lock_line(snowflake_private.rewrite_locks(change)))
				 || snowflake_private.rewrite_lines(change);
	ELSIF (lines[1]).kind IS DISTINCT FROM 'blocker' THEN
		lines := lines || ARRAY(SELECT snowflake_private.online_lines(change, (lines[1]).kind = 'risk'));
	END IF;
	RAISE SQLSTATE 'SF000';		-- gives back the locks that reading took
EXCEPTION WHEN SQLSTATE 'SF000' THEN
	RETURN lines;
END $$;
COMMENT ON FUNCTION plan_lines IS 'the plan for a request, which is empty if there is nothing left to do';

CREATE FUNCTION plan(request request) RETURNS SETOF plan_line
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	wait snowflake_private.lock_wait := snowflake_private.new_lock_wait(request.search_path, false);
BEGIN
	LOOP
		wait.is_granted := NULL;
		BEGIN
			RETURN QUERY SELECT * FROM unnest(snowflake_private.plan_lines(request));
			EXIT;
		EXCEPTION WHEN lock_not_available OR deadlock_detected OR internal_error THEN
			IF SQLSTATE LIKE 'XX%' AND NOT snowflake_private.is_ddl_conflict(SQLERRM) THEN
				RAISE;
			END IF;
			wait := snowflake_private.give_way(wait);
		END;
	END LOOP;
END $$;
COMMENT ON FUNCTION plan IS 'the same, tried again while a relation is closed to readers';

CREATE FUNCTION check_pause(pause interval) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF pause < interval '0' THEN
		RAISE 'the pause is negative' USING
			ERRCODE = 'invalid_parameter_value',
			DETAIL = format('It is %s.', pause),
			HINT = 'Pass a time to sleep between batches, such as ''10 ms'', or leave it out.';
	END IF;
END $$;
COMMENT ON FUNCTION check_pause IS 'refuse a negative pause';
