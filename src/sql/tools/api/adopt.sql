-- Widening and converting in one call.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_adopt_plan(tables regclass[] DEFAULT NULL, columns text[] DEFAULT '{}')
RETURNS TABLE (step integer, kind text, object text, statement text, message text, remedy text)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY
	SELECT p.ordinality::integer, p.kind, p.object, p.statement, p.message, p.remedy
	FROM snowflake_private.plan(snowflake_private.new_request(
		'adopt'::pg_catalog.text, tables, columns => columns, is_online => true)) WITH ORDINALITY p
	ORDER BY 1;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_adopt_plan(regclass[], text[]) IS
	'what adopting these tables, or the whole database, would run, what it would break, and how to mend that';

CREATE OR REPLACE PROCEDURE @extschema@.snowflake_adopt(tables regclass[] DEFAULT NULL, columns text[] DEFAULT '{}',
	force boolean DEFAULT false, pause interval DEFAULT '0')
LANGUAGE plpgsql AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	PERFORM snowflake_private.check_pause(pause);
	CALL snowflake_private.drive(snowflake_private.new_run(snowflake_private.new_request(
		'adopt'::pg_catalog.text, tables, columns => columns, is_online => true, force => force), pause, true));
END $$;
COMMENT ON PROCEDURE @extschema@.snowflake_adopt(regclass[], text[], boolean, interval) IS
	'widen these tables, or the whole database, while the application runs, and then convert their keys';
