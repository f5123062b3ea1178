-- Converting existing tables.

CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert_tables_plan(tables regclass[] DEFAULT NULL)
RETURNS TABLE (step integer, kind text, object text, statement text, message text)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY
	SELECT p.ordinality::integer, p.kind, p.object, p.statement, p.message
	FROM snowflake_private.plan(snowflake_private.new_request('convert'::pg_catalog.text, tables)) WITH ORDINALITY p
	ORDER BY 1;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_tables_plan(regclass[]) IS
	'what converting these tables, or the whole database, would run, and what it would break';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert_tables(tables regclass[] DEFAULT NULL,
	force boolean DEFAULT false)
RETURNS SETOF text LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY
	SELECT snowflake_private.rewrite(snowflake_private.new_request('convert'::pg_catalog.text, tables, force => force));
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_tables(regclass[], boolean) IS
	'convert the keys of these tables, or of the whole database, to Snowflake IDs';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert_plan(tbl regclass, col name DEFAULT NULL)
RETURNS TABLE (step integer, statement text, blocker text, note text)
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
DECLARE
	line pg_catalog.record;
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	step := 0;
	FOR line IN
		SELECT l.kind, l.message, snowflake_private.standalone(l.statement) AS statement
		FROM snowflake_private.plan(snowflake_private.new_request('convert'::pg_catalog.text, ARRAY[tbl],
			snowflake_private.key_name(tbl, col, 'convert'::pg_catalog.text))) l
	LOOP
		step := step OPERATOR(pg_catalog.+) 1;
		statement := line.statement;
		blocker := CASE WHEN line.kind OPERATOR(pg_catalog.=) 'blocker' THEN line.message END;
		note := CASE WHEN blocker IS NULL THEN line.message END;
		RETURN NEXT;
	END LOOP;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_plan(regclass, name) IS
	'what converting a key to Snowflake IDs would run, and what stands in its way';

CREATE OR REPLACE FUNCTION @extschema@.snowflake_convert(tbl regclass, col name DEFAULT NULL) RETURNS SETOF text
LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE AS $$
BEGIN
	PERFORM @extschema@.snowflake_internal_check_helpers();
	RETURN QUERY
	SELECT snowflake_private.standalone(statement)
	FROM snowflake_private.rewrite(snowflake_private.new_request('convert'::pg_catalog.text, ARRAY[tbl],
		snowflake_private.key_name(tbl, col, 'convert'::pg_catalog.text))) AS statement;
END $$;
COMMENT ON FUNCTION @extschema@.snowflake_convert(regclass, name) IS
	'convert a key, and all that references it, to Snowflake IDs';

-- Programs run this plan's statements one by one, and a bare LOCK TABLE would fail outside a transaction.
CREATE FUNCTION standalone(statement text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN CASE WHEN starts_with(statement, 'LOCK ') THEN format('DO %L;', 'BEGIN ' || statement || ' END')
				ELSE statement END;
END $$;
COMMENT ON FUNCTION standalone IS 'a plan''s statement in a form that needs no transaction block';
