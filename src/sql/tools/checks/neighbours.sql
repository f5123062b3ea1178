-- Other systems that have a say in a table: Citus, TimescaleDB, subscribers and Django.

CREATE FUNCTION timescale_findings(held jsonb, ids_a_day bigint) RETURNS SETOF finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH hypertable AS (SELECT *, held -> relation::oid::text AS columns FROM snowflake_private.hypertables())
	SELECT 'short_chunks', 'pg_class'::regclass, relation::oid, 0,
		   ARRAY[quote_ident(column_name), quote_literal(relation::text), ids_a_day::text]
	FROM hypertable WHERE columns ? column_name AND chunk_ids < ids_a_day / (24 * 60)
	UNION ALL
	SELECT 'fixed_hypertable', 'pg_class'::regclass, relation::oid, 0, NULL
	FROM hypertable WHERE columns @? '$.* ? (@ == true)' AND (is_compressed OR has_aggregates);
END $$;
COMMENT ON FUNCTION timescale_findings IS
	'the hypertables that would get a chunk a minute or more, or cannot be widened';

CREATE FUNCTION neighbour_findings(holders holder[], held jsonb) RETURNS SETOF finding
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	generator CONSTANT oid := '@extschema@.snowflake_id()'::regprocedure;
BEGIN
	RETURN QUERY
	SELECT 'citus_table', 'pg_class'::regclass, relation::oid, 0, NULL::text[] FROM unnest(holders)
	WHERE (is_key OR is_narrow AND NOT is_inherited)
	  AND (relation IN (SELECT snowflake_private.citus_relations())) IS TRUE
	UNION ALL
	SELECT 'published', p.tableoid::regclass, p.oid, 0,
		   ARRAY[snowflake_private.first_of(array_agg(t.relid::regclass::text))]
	FROM pg_publication p, pg_get_publication_tables(p.pubname::text) t
	WHERE held -> t.relid::text @? '$.* ? (@ == true)'
	GROUP BY p.tableoid, p.oid
	UNION ALL
	SELECT CASE WHEN h.takes_default AND h.is_narrow THEN 'django_key' ELSE 'django_model' END,
		   c.tableoid::regclass, c.oid, h.column_number::integer, NULL
	FROM unnest(holders) h JOIN pg_class c ON c.oid = h.relation
	WHERE h.is_key AND (h.is_narrow OR h.takes_default)
	  AND c.relnamespace = ANY (ARRAY(SELECT relnamespace FROM pg_class WHERE relname = 'django_migrations'))
	UNION ALL
	SELECT 'no_execute', c.tableoid::regclass, c.oid, h.column_number, ARRAY[snowflake_private.role_name(e.grantee)]
	FROM unnest(holders) h
		 JOIN pg_class c ON c.oid = h.relation, aclexplode(coalesce(c.relacl, acldefault('r', c.relowner))) e
	WHERE NOT has_function_privilege('public', generator, 'EXECUTE')
	  AND h.is_key AND h.takes_default AND e.privilege_type = 'INSERT'
	  AND NOT has_function_privilege(e.grantee, generator, 'EXECUTE')
	UNION ALL
	SELECT 'key_enabled', 'pg_constraint'::regclass, tgconstraint, 0, NULL FROM pg_trigger
	WHERE tgisinternal AND tgparentid = 0 AND tgenabled <> 'O'
	  AND (tgconstraint IN (SELECT snowflake_private.rebuilt_constraints(holders))) IS TRUE
	UNION ALL
	SELECT cause, NULL, NULL, NULL, NULL FROM unnest('{drivers,sixty_four_bits,sparse}'::text[]) AS cause
	WHERE EXISTS (SELECT FROM unnest(holders) WHERE takes_default)
	UNION ALL
	SELECT 'prepared', NULL, NULL, NULL, NULL WHERE EXISTS (SELECT FROM unnest(holders) WHERE is_narrow);
END $$;
COMMENT ON FUNCTION neighbour_findings IS 'what Citus, subscribers, models, roles and drivers would not be ready for';
