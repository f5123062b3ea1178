-- Questions about one table or column.

-- Unlike pg_partition_tree, this follows plain inheritance too, and takes no lock.
CREATE FUNCTION table_tree(root regclass) RETURNS SETOF regclass
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	IF NOT (SELECT relhassubclass FROM pg_class WHERE oid = root) THEN
		RETURN NEXT root;
		RETURN;
	END IF;

	RETURN QUERY
	WITH RECURSIVE member (id) AS (
		SELECT root::oid
		UNION
		SELECT unnest(ARRAY(SELECT i.inhrelid FROM pg_inherits i WHERE i.inhparent = m.id)) FROM member m)
	SELECT id::regclass FROM member;
END $$;
COMMENT ON FUNCTION table_tree IS 'a table, and all its partitions and heirs';

-- A column's dependency on its own table is how a partition key is recorded.
CREATE FUNCTION partitions_by(tbl regclass, column_number smallint) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN EXISTS (
		SELECT FROM pg_depend
		WHERE (classid, objid, objsubid, refobjid, deptype) = ('pg_class'::regclass, tbl, column_number, tbl, 'i'));
END $$;
COMMENT ON FUNCTION partitions_by IS 'whether a table''s partition key uses this column';

CREATE FUNCTION sequences(tbl regclass, column_number smallint) RETURNS regclass[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	its_default CONSTANT oid := (SELECT oid FROM pg_attrdef WHERE (adrelid, adnum) = (tbl, column_number));
BEGIN
	RETURN ARRAY(
		WITH related (id) AS (
			SELECT objid FROM pg_depend
			WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, tbl, column_number)
			  AND classid = 'pg_class'::regclass
			UNION
			SELECT refobjid FROM pg_depend
			WHERE (classid, objid, refclassid, refobjsubid)
				= ('pg_attrdef'::regclass, its_default, 'pg_class'::regclass, 0)
			UNION
			SELECT refobjid FROM pg_attribute JOIN pg_depend ON (classid, objid) = ('pg_type'::regclass, atttypid)
			WHERE its_default IS NULL AND (attrelid, attnum, refclassid) = (tbl, column_number, 'pg_class'::regclass))
		SELECT id::regclass FROM related WHERE (SELECT true FROM pg_sequence WHERE seqrelid = id) ORDER BY id);
END $$;
COMMENT ON FUNCTION sequences IS 'the sequences that belong to a column, or that its default uses';

CREATE FUNCTION drawing_columns(sequence regclass)
RETURNS TABLE (relation regclass, column_number smallint, column_name name, column_type regtype)
LANGUAGE plpgsql STABLE STRICT ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	SELECT a.attrelid::regclass, a.attnum, a.attname, a.atttypid::regtype
	FROM pg_depend d
		 JOIN pg_attrdef e ON (e.tableoid, e.oid) = (d.classid, d.objid)
		 JOIN pg_attribute a ON (a.attrelid, a.attnum) = (e.adrelid, e.adnum)
	WHERE (d.refclassid, d.refobjid) = ('pg_class'::regclass, sequence)
	  AND CASE WHEN a.attgenerated = '' AND d.refobjid = sequence THEN pg_get_expr(e.adbin, 0) LIKE '%nextval(%' END
	  AND (SELECT relkind <> 'v' FROM pg_class WHERE oid = a.attrelid);
END $$;
COMMENT ON FUNCTION drawing_columns IS 'the columns of tables whose defaults take values from a sequence';

-- With no table named, pg_get_expr does not open one, and reads any default but a generated column's.
CREATE FUNCTION source(tbl regclass, col name, OUT source text, OUT expression text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	is_identity boolean;
BEGIN
	SELECT a.attidentity <> '',
		   CASE WHEN a.attgenerated <> '' THEN NULL
				WHEN a.atthasdef
					THEN (SELECT pg_get_expr(adbin, 0) FROM pg_attrdef WHERE (adrelid, adnum) = (tbl, a.attnum))
				ELSE (SELECT pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE oid = a.atttypid) END
	INTO is_identity, expression FROM pg_attribute a WHERE (a.attrelid, a.attname) = (tbl, col);

	source := CASE
		WHEN is_identity OR expression LIKE 'nextval(%' OR expression ~ $re$\mnextval\($re$ THEN 'sequence'
		WHEN expression IN ('@extschema@.snowflake_id()'::regprocedure::text,
							'@extschema@.snowflake_nextval()'::regprocedure::text) THEN 'snowflake'
		ELSE 'other' END;
END $$;
COMMENT ON FUNCTION source IS 'what feeds a column (sequence, snowflake or other), and its default or its domain''s';

CREATE FUNCTION relations_used(home regclass, id oid) RETURNS SETOF regclass
LANGUAGE plpgsql STABLE STRICT ROWS 2 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	query CONSTANT oid := (
		SELECT oid FROM pg_rewrite WHERE home = 'pg_class'::regclass AND (ev_class, rulename) = (id, '_RETURN'));
BEGIN
	RETURN QUERY
	SELECT DISTINCT refobjid::regclass FROM pg_depend
	WHERE classid = CASE WHEN query IS NULL THEN home ELSE 'pg_rewrite'::regclass END AND objid = coalesce(query, id)
	  AND refclassid = 'pg_class'::regclass AND refobjid <> id;
END $$;
COMMENT ON FUNCTION relations_used IS 'the relations that an object, or a view''s query, names';

CREATE FUNCTION may_alter(relation regclass) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'USAGE')
			FROM pg_class WHERE oid = relation);
END $$;
COMMENT ON FUNCTION may_alter IS 'whether the caller owns a relation, and may name it';

-- A child's column counts only if its parent's is not fed in the same way.
CREATE FUNCTION fed_columns(left_out jsonb)
RETURNS TABLE (relation regclass, column_number smallint, column_name name, source text, expression text)
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN QUERY
	WITH candidate AS MATERIALIZED (
		SELECT c.oid::regclass AS tbl, a.attnum, a.attname, a.attinhcount
		FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p') AND c.relpersistence <> 't'
		  AND a.attnum > 0 AND (a.atthasdef OR a.attidentity <> ''
								OR a.atttypid IN (SELECT oid FROM pg_type WHERE typdefaultbin IS NOT NULL))
		  AND (left_out -> c.oid::text ? a.attname) IS NOT TRUE)
	SELECT tbl, attnum, attname, own.source, own.expression
	FROM candidate, snowflake_private.source(tbl, attname) AS own
	WHERE own.source <> 'other' AND (attinhcount = 0 OR NOT EXISTS (
		SELECT FROM pg_inherits, snowflake_private.source(inhparent::regclass, attname) AS above
		WHERE inhrelid = tbl AND above IS NOT DISTINCT FROM own));
END $$;
COMMENT ON FUNCTION fed_columns IS 'the columns that a sequence or the generator feeds, but for those in a holder map';
