-- Widening keys and other columns to bigint.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_widen_plan(tables regclass[] DEFAULT NULL, columns text[] DEFAULT '{}',
	online boolean DEFAULT true)
RETURNS TABLE (step integer, kind text, object text, statement text, message text)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY
	SELECT p.ordinality::integer, p.kind, p.object, p.statement, p.message
	FROM snowflake_private.plan(snowflake_private.new_request(
		'widen'::pg_catalog.text, tables, columns => columns, is_online => online)) WITH ORDINALITY p
	ORDER BY 1;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_widen_plan(regclass[], text[], boolean) IS
	'what widening these tables and columns, or the whole database, would run, and what it would break';

CREATE OR REPLACE PROCEDURE @extschema@.snowflake_widen(tables regclass[] DEFAULT NULL, columns text[] DEFAULT '{}',
	force boolean DEFAULT false, online boolean DEFAULT true, pause interval DEFAULT '0', swap boolean DEFAULT true)
LANGUAGE plpgsql AS $$
DECLARE
	request pg_catalog.record;
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	request := snowflake_private.new_request(
		'widen'::pg_catalog.text, tables, columns => columns, is_online => online, force => force);
	PERFORM snowflake_private.check_pause(pause);
	IF request.is_online THEN
		CALL snowflake_private.drive(snowflake_private.new_run(request, pause, swap));
	ELSIF NOT swap THEN
		RAISE 'cannot stop before the swap with online => false' USING
			ERRCODE = 'invalid_parameter_value',
			DETAIL = 'The tables are then rewritten in place, with no copy to swap in.',
			HINT = 'Leave swap out. To change nothing, read snowflake_widen_plan().';
	ELSE
		PERFORM FROM snowflake_private.rewrite(request);
	END IF;
END $$;
COMMENT ON PROCEDURE @extschema@.snowflake_widen(regclass[], text[], boolean, boolean, interval, boolean) IS
	'make these tables'' keys, the columns that hold their IDs, and these columns bigint';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_widen_progress()
RETURNS TABLE (relation regclass, phase text, fraction real) LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY SELECT * FROM snowflake_private.progress();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_widen_progress() IS 'the tables that an online widening has not finished';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_widen_status(OUT pid integer, OUT tables_done integer,
	OUT tables_total integer, OUT bytes_done bigint, OUT bytes_total bigint, OUT time_left interval,
	OUT waiting_for integer[])
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	SELECT * INTO pid, tables_done, tables_total, bytes_done, bytes_total, time_left, waiting_for
	FROM snowflake_private.status();
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_widen_status() IS 'how far a running widening is, and for whom it waits';

CREATE OR REPLACE PROCEDURE @extschema@.snowflake_widen_abort() LANGUAGE plpgsql AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	CALL snowflake_private.drive(snowflake_private.new_run(
		snowflake_private.new_request('abort'::pg_catalog.text, NULL::pg_catalog.regclass[]), interval '0', false));
END $$;
COMMENT ON PROCEDURE @extschema@.snowflake_widen_abort() IS 'remove the unfinished work of online widenings';
