-- Stored settings as DDL spells them.

-- Since the minor releases of November 2026, PostgreSQL keeps each column's version among its options.
CREATE FUNCTION option_list(options text[], prefix text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ')
			FROM pg_options_to_table(options) WHERE option_name <> 'pg_attver');
END $$;
COMMENT ON FUNCTION option_list IS 'stored options as WITH and SET take them';

-- ALTER TABLE's words for a state of pg_trigger.tgenabled or pg_rewrite.ev_enabled.
CREATE FUNCTION firing_clause(state "char") RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN CASE state WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS'
					  ELSE 'ENABLE' END;
END $$;
COMMENT ON FUNCTION firing_clause IS 'the clause that puts a trigger or a rule in this state';

CREATE FUNCTION safe_path(path name[]) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT concat(string_agg(quote_ident(schema) || ', ', ''), 'pg_temp') FROM unnest(path) AS schema
			WHERE NOT starts_with(schema, 'pg_temp_'));
END $$;
COMMENT ON FUNCTION safe_path IS 'a search_path of these schemas, with the temporary one last';
