-- Which keys a call is about.

CREATE FUNCTION check_table(tbl regclass, task text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
		RAISE 'cannot % %', task, tbl USING
			ERRCODE = 'wrong_object_type',
			DETAIL = 'It is not a table.',
			HINT = 'Pass the name of an ordinary or partitioned table.';
	END IF;
END $$;
COMMENT ON FUNCTION check_table IS 'refuse what is no table';

-- The column is the first of those names that the table has.  With no names, it is the primary key.
CREATE FUNCTION column_name(tbl regclass, names name[], hint text) RETURNS name
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	result CONSTANT name := (
		SELECT a.attname FROM pg_attribute a
		WHERE a.attrelid = tbl AND a.attnum > 0 AND NOT a.attisdropped
		  AND coalesce(a.attname = ANY (names),
					   ARRAY[a.attnum] = (SELECT conkey FROM pg_constraint WHERE (conrelid, contype) = (tbl, 'p')))
		ORDER BY array_position(names, a.attname) LIMIT 1);
BEGIN
	IF result IS NULL THEN
		RAISE 'table % has no %', tbl, coalesce('column ' || quote_ident(names[1]), 'primary key of one column') USING
			ERRCODE = CASE WHEN names IS NULL THEN 'invalid_parameter_value' ELSE 'undefined_column' END,
			DETAIL = (SELECT format('Its columns are: %s.', string_agg(quote_ident(attname), ', ' ORDER BY attnum))
					  FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped),
			HINT = hint;
	END IF;
	RETURN result;
END $$;
COMMENT ON FUNCTION column_name IS 'the column that a caller means, or an error';

-- The exact name wins; else it is read as SQL would read it, quoted or not.
CREATE FUNCTION key_name(tbl regclass, col name, task text) RETURNS name
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	PERFORM snowflake_private.check_table(tbl, task);
	RETURN snowflake_private.column_name(
		tbl, CASE WHEN col IS NOT NULL THEN col || snowflake_private.readings(col::text) END,
		CASE task WHEN 'convert' THEN 'Name the column to convert as the second argument of snowflake_convert().'
				  ELSE 'Name its columns instead, as in tables => ''{}'', columns => ''{table.column}''.' END);
END $$;
COMMENT ON FUNCTION key_name IS 'the column that a call takes for a table''s key';

-- A unique column that is neither named like a key nor referenced, such as a ticket's number, is no key.
CREATE FUNCTION unique_key(tbl regclass) RETURNS name
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		WITH candidate AS (
			SELECT attname, attnum, CASE
				WHEN (snowflake_private.source(tbl, attname)).source = 'other' THEN NULL
				WHEN lower(attname) = 'id' THEN 1
				WHEN snowflake_private.stem((SELECT relname::text FROM pg_class WHERE oid = tbl))
					 IN (SELECT snowflake_private.referents(attname, false)) THEN 2
				WHEN EXISTS (SELECT FROM pg_depend JOIN pg_constraint k ON (k.tableoid, k.oid) = (classid, objid)
							 WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, tbl, attnum)
							   AND confrelid = tbl AND attnum = ANY (confkey)) THEN 3 END AS rank
			FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
			WHERE indrelid = tbl AND indisunique AND indnkeyatts = 1 AND indpred IS NULL
			  AND NOT EXISTS (SELECT FROM pg_constraint WHERE (conrelid, contype) = (tbl, 'p')))
		SELECT attname FROM candidate WHERE rank IS NOT NULL ORDER BY rank, attnum LIMIT 1);
END $$;
COMMENT ON FUNCTION unique_key IS 'the column with generated IDs that stands for a missing primary key';

-- A primary key may have more columns than the one that counts, as it must in a table that is partitioned by another.
CREATE FUNCTION counting_column(tbl regclass) RETURNS name
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	key_columns CONSTANT smallint[] := (SELECT conkey FROM pg_constraint WHERE (conrelid, contype) = (tbl, 'p'));
BEGIN
	RETURN coalesce(snowflake_private.unique_key(tbl), (
		SELECT min(a.attname)
		FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
		WHERE a.attrelid = tbl AND c.relkind IN ('r', 'p') AND (a.atthasdef OR a.attidentity <> '')
		  AND (a.attnum = ANY (key_columns)) IS NOT FALSE
		  AND (snowflake_private.source(tbl, a.attname)).source <> 'other'
		HAVING count(*) = 1));
END $$;
COMMENT ON FUNCTION counting_column IS
	'the one column of a primary key, or of a table with none, that gets generated IDs';

CREATE FUNCTION database_keys(OUT relations regclass[], OUT keys name[])
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	-- The integer keys, outside extensions, that a sequence feeds, and the generator's keys in any table.
	WITH RECURSIVE left_out AS MATERIALIZED (SELECT snowflake_private.dismissed_tables()),
	primary_key AS MATERIALIZED (
		SELECT conrelid, conkey FROM pg_constraint
		WHERE contype = 'p' AND conparentid = 0
		  AND (cardinality(conkey) = 1 OR (SELECT relkind = 'p' FROM pg_class WHERE oid = conrelid))),
	other_key AS (
		SELECT e.adrelid, ARRAY[e.adnum]
		FROM pg_depend d JOIN pg_attrdef e ON (e.tableoid, e.oid) = (d.classid, d.objid)
		WHERE d.refclassid = 'pg_proc'::regclass AND d.refobjid = ANY (snowflake_private.generators())
		  AND CASE WHEN e.adrelid NOT IN (SELECT conrelid FROM primary_key)
				   THEN snowflake_private.counting_column(e.adrelid::regclass)
						= (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (e.adrelid, e.adnum)) END
		UNION
		SELECT c.oid, ARRAY[attnum]
		FROM (SELECT oid, snowflake_private.unique_key(oid::regclass) AS name FROM pg_class
			  WHERE oid >= 16384 AND relkind IN ('r', 'p') AND relhasindex
				AND oid NOT IN (SELECT conrelid FROM primary_key) OFFSET 0) c
			 JOIN pg_attribute ON (attrelid, attname) = (c.oid, c.name)),
	keyed AS MATERIALIZED (
		SELECT c.oid::regclass AS tbl, CASE cardinality(k.conkey)
			WHEN 1 THEN (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (c.oid, k.conkey[1]))
			ELSE snowflake_private.counting_column(c.oid::regclass) END AS col
		FROM (TABLE primary_key UNION ALL TABLE other_key) k JOIN pg_class c ON c.oid = k.conrelid
		WHERE c.relnamespace <> 'pg_catalog'::regnamespace AND c.relpersistence <> 't'
		  AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE (refclassid, deptype) = ('pg_extension'::regclass, 'e'))
		  AND c.oid NOT IN (TABLE left_out)),
	-- An inherited key is converted in the table that it comes from.
	lineage AS (
		SELECT a.attrelid, a.attname, a.atttypid, a.attinhcount, s.source
		FROM keyed JOIN pg_attribute a ON (a.attrelid, a.attname) = (tbl, col), snowflake_private.source(tbl, col) s
		WHERE s.source <> 'other'
		UNION
		SELECT a.attrelid, a.attname, a.atttypid, a.attinhcount, l.source
		FROM lineage l
			 JOIN pg_inherits i ON i.inhrelid = l.attrelid
			 JOIN pg_attribute a ON (a.attrelid, a.attname) = (i.inhparent, l.attname)
		WHERE l.source = 'sequence' OR (snowflake_private.source(a.attrelid::regclass, a.attname)).source <> 'other')
	SELECT array_agg(attrelid::regclass), array_agg(attname) INTO relations, keys
	FROM (SELECT DISTINCT attrelid, attname FROM lineage
		  WHERE attinhcount = 0 AND (atttypid = ANY ('{int2,int4,int8}'::regtype[])
				OR snowflake_private.base_type(atttypid::regtype) = ANY ('{int2,int4,int8}'::regtype[]))) AS root;
END $$;
COMMENT ON FUNCTION database_keys IS 'the keys that a call for the whole database takes';

-- Every number counts that has the generator as its default, primary key or not.  An heir's goes with its parent's.
CREATE FUNCTION generated_keys(named regclass[], OUT relations regclass[], OUT keys name[])
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	generators CONSTANT oid[] := snowflake_private.generators();
	left_out CONSTANT oid[] := ARRAY(SELECT snowflake_private.dismissed_tables());
BEGIN
	PERFORM snowflake_private.check_table(tbl, 'revert'::text) FROM unnest(named) AS tbl;
	WITH fed AS MATERIALIZED (
		SELECT c.oid::regclass AS tbl, a.attname
		FROM pg_depend d
			 JOIN pg_attrdef e ON (e.tableoid, e.oid) = (d.classid, d.objid)
			 JOIN pg_attribute a ON (a.attrelid, a.attnum) = (e.adrelid, e.adnum)
			 JOIN pg_class c ON c.oid = a.attrelid
		WHERE d.refclassid = 'pg_proc'::regclass AND d.refobjid = ANY (generators) AND c.relkind IN ('r', 'p')
		  AND snowflake_private.base_type(a.atttypid::regtype) = ANY ('{int8,numeric}'::regtype[])
		  AND CASE WHEN named IS NOT NULL THEN c.oid = ANY (named)
				   ELSE c.oid <> ALL (left_out) AND NOT pg_is_other_temp_schema(c.relnamespace) AND c.oid NOT IN (
						SELECT objid FROM pg_depend WHERE (refclassid, deptype) = ('pg_extension'::regclass, 'e'))
			  END),
	key AS MATERIALIZED (SELECT * FROM fed WHERE (snowflake_private.source(tbl, attname)).source = 'snowflake')
	SELECT array_agg(tbl), array_agg(attname) INTO relations, keys FROM key
	WHERE (tbl, attname) NOT IN (
		SELECT member, attname FROM key, snowflake_private.table_tree(tbl) AS member WHERE member <> tbl);
END $$;
COMMENT ON FUNCTION generated_keys IS 'the keys to revert in these tables, or in the whole database';
