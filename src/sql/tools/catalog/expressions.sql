-- What a stored expression uses.
--
-- pg_depend leaves out whole rows, and mixes an index's expressions with its keys, so this reads the text of a
-- pg_node_tree.  Nothing else may rely on that text.

-- Column 0 is the whole row, and system columns are negative.  The user's code is a function, an operator or a type,
-- whose OIDs start at 16384.
CREATE FUNCTION expression_uses(tree text, OUT columns smallint[], OUT has_subquery boolean, OUT user_code text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	decoders CONSTANT oid[] := ARRAY[
		'@extschema@.snowflake_to_timestamp(bigint)', '@extschema@.snowflake_to_timestamp(bigint, text, text)',
		'@extschema@.snowflake_decode(bigint)', '@extschema@.snowflake_decode(bigint, text, text)',
		'@extschema@.snowflake_from_timestamp(timestamptz)',
		'@extschema@.snowflake_from_timestamp(timestamptz, text, text)'
	]::regprocedure[];
BEGIN
	columns := ARRAY(SELECT m[1]::smallint FROM regexp_matches(tree, ':varattno (-?[0-9]+) ', 'g') m);
	has_subquery := strpos(tree, '{SUBLINK') > 0;

	WITH named AS (
		SELECT m[1] AS field, m[2]::oid AS id
		FROM regexp_matches(tree, ':(funcid|opno|resulttype|consttype) ([0-9]{5,10}) ', 'g') m)
	SELECT min(CASE field WHEN 'funcid' THEN 'function ' || id::regprocedure
						  WHEN 'opno' THEN 'operator ' || id::regoperator
						  ELSE 'type ' || id::regtype END)
	INTO user_code FROM named
	WHERE id >= 16384 AND id <> ALL (decoders)
	  AND (field IN ('funcid', 'opno') OR (SELECT typtype <> 'e' FROM pg_type WHERE oid = id));
END $$;
COMMENT ON FUNCTION expression_uses IS 'the columns, and any code of a user''s, that a stored expression relies on';

CREATE FUNCTION row_expressions(tbl regclass) RETURNS TABLE (columns smallint[], user_code text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT uses.columns, uses.user_code
	FROM (SELECT nullif(concat(indexprs, indpred), '') FROM pg_index WHERE indrelid = tbl
		  UNION ALL SELECT conbin::text FROM pg_constraint WHERE conrelid = tbl
		  UNION ALL SELECT adbin::text FROM pg_attrdef WHERE adrelid = tbl) AS expression (tree),
		 snowflake_private.expression_uses(tree) AS uses;
END $$;
COMMENT ON FUNCTION row_expressions IS 'what each index, constraint, default and generated column of a table uses';

-- Planning a query folds the expressions of indexes, statistics and partition keys, in the table and its children.
CREATE FUNCTION tables_with_code() RETURNS SETOF regclass
LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE stored (id, tree) AS (
		SELECT indrelid, nullif(concat(indexprs, indpred), '') FROM pg_index
		UNION ALL SELECT stxrelid, stxexprs::text FROM pg_statistic_ext
		UNION ALL SELECT partrelid, partexprs::text FROM pg_partitioned_table),
	with_code (id) AS (
		SELECT id FROM stored WHERE (snowflake_private.expression_uses(tree)).user_code IS NOT NULL
		UNION
		SELECT inhparent FROM with_code JOIN pg_inherits ON inhrelid = id)
	SELECT id::regclass FROM with_code;
END $$;
COMMENT ON FUNCTION tables_with_code IS 'the tables that cannot be read without running a user''s code';
