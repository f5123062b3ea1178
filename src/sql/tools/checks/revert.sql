-- What keeps keys from going back to sequences.

CREATE FUNCTION revert_findings(keys holder[]) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH key AS MATERIALIZED (SELECT relation AS tbl, column_name AS col FROM unnest(keys)),
	family AS MATERIALIZED (SELECT * FROM key, snowflake_private.table_tree(tbl) AS member),
	obstacle (cause, tbl, details) AS (
		SELECT 'time_ranges', tbl, ARRAY[quote_ident(col)]
		FROM family JOIN pg_partitioned_table p ON (p.partrelid, p.partstrat) = (member, 'r')
			 JOIN pg_attribute a ON (a.attrelid, a.attname) = (member, col)
		WHERE snowflake_private.partitions_by(member, a.attnum)
		UNION ALL
		SELECT 'time_ranges', tbl, ARRAY[quote_ident(col)] FROM key
		WHERE (tbl, col) IN (SELECT relation, column_name FROM snowflake_private.hypertables() WHERE chunk_ids > 0)
		UNION ALL
		-- The rows of the parent's other children would go unseen.
		SELECT 'inherited_source', tbl, ARRAY[quote_ident(col), i.inhparent::regclass::text]
		FROM key JOIN pg_inherits i ON i.inhrelid = tbl
			 JOIN pg_attribute a ON (a.attrelid, a.attname) = (i.inhparent, col)
		UNION ALL
		SELECT 'citus_table', tbl, NULL FROM key WHERE tbl IN (SELECT snowflake_private.citus_relations())
		UNION ALL
		SELECT 'hidden_highest', tbl, NULL FROM key
		WHERE (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = tbl)
		  AND (row_security_active(tbl) OR NOT has_column_privilege(tbl, col, 'SELECT')))
	SELECT cause, 'pg_class'::regclass, tbl::oid, 0, details FROM obstacle
	UNION ALL
	SELECT * FROM snowflake_private.owner_findings(ARRAY(SELECT member FROM family));
END $$;
COMMENT ON FUNCTION revert_findings IS 'what keeps keys from going on above their highest IDs';
