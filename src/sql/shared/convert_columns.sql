-- The graph of the columns that a key's values reach.

-- Foreign keys are found through pg_depend, since pg_constraint has no index on the referenced table.
CREATE OR REPLACE FUNCTION snowflake_internal_next_columns(tbl regclass, col name)
RETURNS TABLE (relation regclass, column_name name)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 2 AS $$
DECLARE
	number CONSTANT smallint := (SELECT attnum FROM pg_attribute WHERE (attrelid, attname) = (tbl, col));
BEGIN
	RETURN QUERY
	WITH referencing AS MATERIALIZED (
		SELECT (SELECT c FROM pg_constraint c WHERE c.oid = d.objid) AS fk
		FROM pg_depend d
		WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, tbl, number)
		  AND (d.classid, d.deptype) = ('pg_constraint'::regclass, 'n'))
	SELECT (fk).conrelid::regclass,
		   (SELECT a.attname FROM pg_attribute a
			WHERE (a.attrelid, a.attnum) = ((fk).conrelid, (fk).conkey[array_position((fk).confkey, number)]))
	FROM referencing WHERE (fk).confrelid = tbl AND number = ANY ((fk).confkey)
	UNION ALL
	SELECT i.inhrelid::regclass, col FROM pg_inherits i WHERE i.inhparent = tbl
	UNION ALL
	SELECT i.inhparent::regclass, col
	FROM pg_inherits i JOIN pg_attribute a ON (a.attrelid, a.attname) = (i.inhparent, col)
	WHERE i.inhrelid = tbl;
END $$;
COMMENT ON FUNCTION snowflake_internal_next_columns(regclass, name) IS
	'internal: the columns that reference this one, and the same column in its parents and children';

CREATE OR REPLACE FUNCTION snowflake_internal_holders(tables regclass[], keys name[])
RETURNS SETOF snowflake_internal_holder
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE named (tbl, col) AS (SELECT * FROM unnest(tables, keys)),
	heir AS (
		SELECT member, col FROM named, @extschema@.snowflake_internal_table_tree(tbl) AS member WHERE member <> tbl),
	reached AS (
		TABLE named
		UNION
		SELECT next.* FROM reached, @extschema@.snowflake_internal_next_columns(tbl, col) AS next),
	placed AS (
		SELECT tbl, col, (tbl, col) IN (TABLE named) AS is_named, (tbl, col) IN (TABLE heir) AS is_heir FROM reached)
	SELECT tbl, a.attnum, col, a.atttypid::regtype, is_named AND NOT is_heir, is_named OR is_heir,
		   a.atttypid = 'integer'::regtype
		   OR @extschema@.snowflake_internal_base_type(a.atttypid::regtype) <> 'bigint'::regtype,
		   a.attinhcount > 0, old.source = 'snowflake', old.expression
	FROM placed,
		 LATERAL (SELECT attnum, atttypid, attinhcount FROM pg_attribute
				  WHERE (attrelid, attname) = (tbl, col) LIMIT 1) a,
		 @extschema@.snowflake_internal_source(CASE WHEN is_named OR is_heir THEN tbl END, col) AS old;
END $$;
COMMENT ON FUNCTION snowflake_internal_holders(regclass[], name[]) IS
	'internal: these keys, and every column that holds their values';

-- Looking a column up here takes the same time however many there are, and whatever the planner expects.
CREATE OR REPLACE FUNCTION snowflake_internal_holder_map(holders snowflake_internal_holder[]) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN (
		WITH by_table AS (
			SELECT relation, jsonb_object_agg(column_name, is_narrow) AS columns FROM unnest(holders) GROUP BY relation)
		SELECT coalesce(jsonb_object_agg(relation::oid, columns), '{}') FROM by_table);
END $$;
COMMENT ON FUNCTION snowflake_internal_holder_map(snowflake_internal_holder[]) IS
	'internal: the holders as {table''s OID: {column''s name: whether it is narrow}}';
