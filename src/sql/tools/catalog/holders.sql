-- The graph of the columns that a key's values reach.

-- pg_constraint has no index on the referenced table, so all foreign keys are read at once.
CREATE FUNCTION reference_map() RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		WITH by_target AS (
			SELECT confrelid, target, jsonb_agg(jsonb_build_array(
				conrelid, (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (conrelid, source)))) AS sources
			FROM pg_constraint, unnest(conkey, confkey) AS pair (source, target)
			WHERE contype = 'f' GROUP BY confrelid, target)
		SELECT jsonb_object_agg(confrelid || '.' || (
			SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (confrelid, target)), sources)
		FROM by_target);
END $$;
COMMENT ON FUNCTION reference_map IS 'the columns that reference each, as {"OID.name": [[OID, name]]}';

-- Values pass to the columns that reference one, and to the same column in its parents and children.
CREATE FUNCTION reach(tables regclass[], names name[]) RETURNS TABLE (place bigint, relation regclass, column_name name)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	referencing CONSTANT jsonb := snowflake_private.reference_map();
BEGIN
	RETURN QUERY
	WITH RECURSIVE reached AS (
		SELECT number, tbl, col FROM unnest(tables, names) WITH ORDINALITY AS given (tbl, col, number)
		UNION
		SELECT number, next.* FROM reached, LATERAL (
			SELECT (source ->> 0)::oid::regclass, (source ->> 1)::name
			FROM jsonb_array_elements(referencing -> (tbl::oid || '.' || col)) AS source
			UNION ALL
			SELECT inhrelid, col FROM pg_inherits WHERE inhparent = tbl
			UNION ALL
			SELECT inhparent, col FROM pg_inherits
			WHERE inhrelid = tbl AND (SELECT true FROM pg_attribute WHERE (attrelid, attname) = (inhparent, col))
			OFFSET 0) AS next)
	TABLE reached;
END $$;
COMMENT ON FUNCTION reach IS 'the columns that the values of each of these reach, by its place in the arrays';

CREATE FUNCTION holders(tables regclass[], names name[], are_keys boolean, converts boolean) RETURNS SETOF holder
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	wide CONSTANT regtype[] := CASE WHEN converts THEN '{int8}' ELSE '{int8,int8[]}' END::regtype[];
BEGIN
	RETURN QUERY
	WITH tree AS MATERIALIZED (
		SELECT tbl, col, member, format('%s.%I', tbl, col) AS origin, old.expression,
			   converts AND old.source <> 'snowflake' AS is_converting
		FROM unnest(tables, names) AS named (tbl, col), snowflake_private.source(tbl, col) AS old,
			 snowflake_private.table_tree(tbl) AS member),
	rooted AS (SELECT * FROM tree WHERE (tbl, col) NOT IN (SELECT member, col FROM tree WHERE member <> tbl)),
	root AS (
		SELECT array_agg(tbl) AS tbls, array_agg(col) AS cols, array_agg(origin) AS origins,
			   array_agg(is_converting) AS converting
		FROM rooted WHERE member = tbl),
	reached AS (
		SELECT r.relation AS tbl, r.column_name AS col, given.origin, given.is_converting
		FROM snowflake_private.reach((SELECT tbls FROM root), (SELECT cols FROM root)) r
			 JOIN unnest((SELECT origins FROM root), (SELECT converting FROM root))
				WITH ORDINALITY AS given (origin, is_converting, place) USING (place)),
	placed AS (
		SELECT tbl, col, min(origin) AS origin, bool_or(is_converting) AS gets_ids, bool_or(is_key) AS is_key,
			   bool_or(takes_default) AS takes_default, min(expression) AS old_default, min(family) AS family
		FROM (SELECT *, false AS is_key, false AS takes_default, NULL AS expression, NULL::oid AS family FROM reached
			  UNION ALL
			  SELECT member, col, origin, is_converting, are_keys AND member = tbl, is_converting, expression, tbl
			  FROM rooted) AS role
		GROUP BY tbl, col)
	SELECT tbl, a.attnum, col, a.atttypid::regtype, origin, is_key, takes_default, a.is_narrow, a.is_narrow OR gets_ids,
		   a.attinhcount > 0, a.attidentity,
		   CASE WHEN a.atthasdef OR a.attidentity <> '' OR is_key
				THEN snowflake_private.sequences(tbl, a.attnum) ELSE '{}' END,
		   old_default, family::regclass, CASE WHEN a.is_narrow THEN pg_relation_size(tbl) END, NULL::regclass
	FROM placed, LATERAL (
		SELECT attnum, atttypid, attinhcount, attidentity, atthasdef,
			   atttypid = 'integer'::regtype
			   OR atttypid <> ALL (wide) AND snowflake_private.base_type(atttypid::regtype) <> ALL (wide) AS is_narrow
		FROM pg_attribute WHERE (attrelid, attname) = (tbl, col) LIMIT 1) a;
END $$;
COMMENT ON FUNCTION holders IS 'these columns, and every column that holds their values';

-- Looking a column up here takes the same time however many there are, and whatever the planner expects.
CREATE FUNCTION holder_map(holders holder[]) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		WITH by_table AS (
			SELECT relation, jsonb_object_agg(column_name, is_narrow) AS columns FROM unnest(holders) GROUP BY relation)
		SELECT coalesce(jsonb_object_agg(relation::oid, columns), '{}') FROM by_table);
END $$;
COMMENT ON FUNCTION holder_map IS 'the holders as {table''s OID: {column''s name: whether it is narrow}}';

CREATE FUNCTION has_other_types(holders holder[]) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN EXISTS (SELECT FROM unnest(holders) WHERE column_type IS DISTINCT FROM (
		SELECT atttypid::regtype FROM pg_attribute WHERE (attrelid, attname) = (relation, column_name)));
END $$;
COMMENT ON FUNCTION has_other_types IS 'whether one of these columns has been altered or dropped since';
