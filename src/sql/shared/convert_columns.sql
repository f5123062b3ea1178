-- The columns that a conversion concerns.

-- The column to convert, or an error if the arguments name none.
CREATE OR REPLACE FUNCTION snowflake_internal_key_name(tbl regclass, col name) RETURNS name
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	result name;
BEGIN
	IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE 'cannot convert %', tbl USING
			ERRCODE = 'wrong_object_type', DETAIL = 'It is not a table.', HINT = 'Pass the name of an ordinary or partitioned table.';
	END IF;

	-- The exact name wins; else it is read as SQL would read it, quoted or not.
	SELECT a.attname INTO result FROM pg_attribute a
	WHERE a.attrelid = tbl AND a.attnum > 0 AND NOT a.attisdropped
	  AND CASE WHEN col IS NULL THEN EXISTS (SELECT FROM pg_constraint c WHERE c.conrelid = tbl AND c.contype = 'p' AND c.conkey = ARRAY[a.attnum])
			   ELSE a.attname IN (col, lower(btrim(col))) OR btrim(col) = '"' || replace(a.attname, '"', '""') || '"' END
	ORDER BY a.attname <> col LIMIT 1;

	IF result IS NULL THEN
		RAISE 'table % has no %', tbl, coalesce('column ' || quote_ident(col), 'primary key of one column') USING
			ERRCODE = CASE WHEN col IS NULL THEN 'invalid_parameter_value' ELSE 'undefined_column' END,
			DETAIL = (SELECT format('Its columns are: %s.', string_agg(quote_ident(attname), ', ' ORDER BY attnum))
					  FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped),
			HINT = 'Name the column to convert as the second argument.';
	END IF;
	RETURN result;
END $$;
COMMENT ON FUNCTION snowflake_internal_key_name(regclass, name) IS 'internal: the column that a conversion is about';

-- A key, and every column that holds its values: through foreign keys, along
-- chains of them, and up and down partition and inheritance trees.  ALTER TYPE
-- goes to those that are not inherited, and recurses from there.
CREATE OR REPLACE FUNCTION snowflake_internal_key_columns(tbl regclass, col name)
RETURNS TABLE (relation regclass, column_name name, column_number smallint, column_type regtype,
			   is_narrow boolean, is_inherited boolean, is_generated boolean)
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH RECURSIVE holder (relid, attname) AS (
		SELECT tbl::oid, col
		UNION
		SELECT next.*
		FROM holder h JOIN pg_attribute a ON (a.attrelid, a.attname) = (h.relid, h.attname), LATERAL (
			SELECT c.conrelid, f.attname
			FROM pg_constraint c, unnest(c.confkey, c.conkey) AS pair (referenced, referencing), pg_attribute f
			WHERE c.contype = 'f' AND (c.confrelid, pair.referenced) = (a.attrelid, a.attnum)
			  AND (f.attrelid, f.attnum) = (c.conrelid, pair.referencing)
			UNION ALL
			SELECT i.inhrelid, h.attname FROM pg_inherits i WHERE i.inhparent = h.relid
			UNION ALL
			SELECT i.inhparent, h.attname FROM pg_inherits i WHERE i.inhrelid = h.relid) AS next),
	typed (relid, attname, base) AS (
		SELECT h.*, a.atttypid FROM holder h JOIN pg_attribute a ON (a.attrelid, a.attname) = (h.relid, h.attname)
		UNION ALL
		SELECT y.relid, y.attname, t.typbasetype FROM typed y JOIN pg_type t ON t.oid = y.base AND t.typtype = 'd')
	SELECT a.attrelid::regclass, a.attname, a.attnum, a.atttypid::regtype,
		   y.base <> 'bigint'::regtype, a.attinhcount > 0, a.attgenerated <> ''
	FROM typed y JOIN pg_type t ON t.oid = y.base AND t.typtype <> 'd'
		 JOIN pg_attribute a ON (a.attrelid, a.attname) = (y.relid, y.attname);
END $$;
COMMENT ON FUNCTION snowflake_internal_key_columns(regclass, name) IS 'internal: a key and the columns that hold its values';
