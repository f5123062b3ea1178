-- Questions about one table, column or type, and about the IDs in it.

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
				= ('pg_attrdef'::regclass, its_default, 'pg_class'::regclass, 0))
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
		   (SELECT pg_get_expr(adbin, 0) FROM pg_attrdef
			WHERE (adrelid, adnum) = (a.attrelid, a.attnum) AND a.attgenerated = '')
	INTO is_identity, expression FROM pg_attribute a WHERE (a.attrelid, a.attname) = (tbl, col);

	source := CASE
		WHEN is_identity OR expression LIKE 'nextval(%' OR expression ~ $re$\mnextval\($re$ THEN 'sequence'
		WHEN expression IN ('@extschema@.snowflake_id()'::regprocedure::text,
							'@extschema@.snowflake_nextval()'::regprocedure::text) THEN 'snowflake'
		ELSE 'other' END;
END $$;
COMMENT ON FUNCTION source IS 'what feeds a column (sequence, snowflake or other), and its default';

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

CREATE FUNCTION base_type(given regtype) RETURNS regtype
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	below CONSTANT regtype := (SELECT t.typbasetype FROM pg_type t WHERE t.oid = given AND t.typtype = 'd');
BEGIN
	RETURN coalesce(snowflake_private.base_type(below), given);
END $$;
COMMENT ON FUNCTION base_type IS 'the type below any domains';

CREATE FUNCTION wide_type(given regtype) RETURNS regtype
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN CASE WHEN given = ANY ('{int2[],int4[]}'::regtype[]) THEN 'bigint[]'::regtype ELSE 'bigint'::regtype END;
END $$;
COMMENT ON FUNCTION wide_type IS 'the type that a narrow column is widened to';

-- The modifier of a string is its length plus 4.  That of a numeric has its precision and scale above and below bit 16.
CREATE FUNCTION is_narrow(given regtype, modifier integer) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	digits CONSTANT integer := 19;
	declared record;
BEGIN
	SELECT t.typname, t.typbasetype, t.typtypmod, t.typelem, t.typcategory INTO declared
	FROM pg_type t WHERE t.oid = given;

	RETURN CASE
		WHEN declared.typbasetype <> 0
			THEN snowflake_private.is_narrow(declared.typbasetype::regtype, declared.typtypmod)
		WHEN declared.typcategory = 'A' THEN snowflake_private.is_narrow(declared.typelem::regtype, modifier)
		WHEN declared.typname IN ('varchar', 'bpchar') THEN modifier - 4 BETWEEN 0 AND digits - 1
		WHEN declared.typname = 'numeric' THEN modifier > 0 AND (modifier - 4 >> 16) - (modifier - 4 & 1023) < digits
		ELSE declared.typname IN ('int2', 'int4', 'float4', 'float8') END;
END $$;
COMMENT ON FUNCTION is_narrow IS 'whether a type, or its element, holds serial IDs but no Snowflake ID';

-- Serial IDs decode to the first day of the epoch, which a sequence does not count past.
CREATE FUNCTION serial_limit() RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN @extschema@.snowflake_from_timestamp((@extschema@.snowflake_internal_status()).epoch + interval '24h');
END $$;
COMMENT ON FUNCTION serial_limit IS 'the ID below which IDs are taken to come from a sequence';

CREATE FUNCTION coming_id(delay interval) RETURNS bigint
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	next_at CONSTANT timestamptz := (SELECT clock + clock_behind FROM @extschema@.snowflake_internal_status());
BEGIN
	RETURN @extschema@.snowflake_from_timestamp(coalesce(next_at, clock_timestamp()) + delay);
END $$;
COMMENT ON FUNCTION coming_id IS 'the lowest ID of a time that lies so long after the generator''s own';

CREATE FUNCTION generators() RETURNS oid[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN ARRAY['@extschema@.snowflake_id()', '@extschema@.snowflake_nextval()']::regprocedure[];
END $$;
COMMENT ON FUNCTION generators IS 'the functions that issue IDs';

CREATE FUNCTION may_alter(relation regclass) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (SELECT pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'USAGE')
			FROM pg_class WHERE oid = relation);
END $$;
COMMENT ON FUNCTION may_alter IS 'whether the caller owns a relation, and may name it';
