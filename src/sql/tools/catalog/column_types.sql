-- Which types hold an ID.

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
