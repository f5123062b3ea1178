-- What an online run will do, as the statements of its plan.

-- A table's copy and swap are many statements, which depend on the moment, so its row is the call that runs them.
-- Each other row is one transaction, as it will run.
CREATE FUNCTION online_lines(change change, has_risks boolean) RETURNS SETOF plan_line
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT 'statement', top::text,
		   snowflake_private.widening_call(holders, CASE WHEN has_risks THEN ', force => true' ELSE '' END),
		   format('This copies %s (about %s of rows) while the application runs.', top, (
				SELECT pg_size_pretty(sum(bytes))
				FROM (SELECT DISTINCT relation, bytes FROM unnest(holders)) AS sized)),
		   NULL
	FROM snowflake_private.units(snowflake_private.in_swap_order(change.holders))
	UNION ALL
	SELECT * FROM snowflake_private.table_lines('{}'::snowflake_private.holder[], change.sequences)
	UNION ALL
	(SELECT 'statement', family::text, statements, messages, NULL
	 FROM (SELECT family, array_agg(jsonb_populate_record(h, '{"is_narrow": false}')) AS members
		   FROM unnest(change.holders) h WHERE takes_default GROUP BY family) AS widened,
		  LATERAL (SELECT string_agg(statement, ' '), string_agg(message, ' ')
				   FROM snowflake_private.table_lines(members, '{}'::regclass[])) AS line (statements, messages)
	 ORDER BY family::text COLLATE "C");
END $$;
COMMENT ON FUNCTION online_lines IS 'the statements of an online widening or an adoption, in order';
