-- What only a widening has to say.

-- The old files stay until the commit.  Each row grows by about four bytes for a column, and its indexes as much.  A
-- copy's rows also hold their old places, which have an index.
CREATE FUNCTION widen_findings(holders holder[], dependents dependent[], is_online boolean) RETURNS SETOF finding
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	arrays CONSTANT regtype[] := '{int2[],int4[]}'::regtype[];
BEGIN
	RETURN QUERY
	WITH rewritten (id, columns) AS (
		SELECT relation, count(*) FROM unnest(holders) GROUP BY relation
		UNION ALL
		SELECT relation, 1 FROM unnest(dependents) WHERE (catalog, id) = ('pg_class'::regclass, relation))
	SELECT CASE WHEN is_online THEN 'copy_space' ELSE 'disk_space' END, NULL::regclass, NULL::oid, NULL::integer,
		   ARRAY[pg_size_pretty(sum(bytes)), pg_size_pretty(max(bytes))]
	FROM rewritten JOIN pg_class ON oid = id,
		 int8(pg_total_relation_size(id) + (4 * columns + 30 * is_online::integer) * greatest(reltuples, 0)) AS bytes
	WHERE relkind <> 'p' HAVING count(*) > 0
	UNION ALL
	SELECT 'wide_array', 'pg_class'::regclass, relation::oid, column_number::integer, ARRAY[column_type::text]
	FROM unnest(holders) WHERE NOT is_inherited AND column_type = ANY (arrays)
	UNION ALL
	SELECT 'array_code', 'pg_proc'::regclass, routine, 0, ARRAY[snowflake_private.first_of(mentioned)]
	FROM snowflake_private.mentions(ARRAY(SELECT column_name FROM unnest(holders) WHERE column_type = ANY (arrays)));
END $$;
COMMENT ON FUNCTION widen_findings IS
	'the disk space that a widening needs, and the arrays that it changes, with their uses';
