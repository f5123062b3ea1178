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
	RETURN CASE WHEN given = ANY ('{int2[],int4[],int8[]}'::regtype[]) THEN 'bigint[]'::regtype
				ELSE 'bigint'::regtype END;
END $$;
COMMENT ON FUNCTION wide_type IS 'the type that a narrow column is widened to';

-- The modifier of a string is its length plus 4.  That of a numeric has its precision and scale above and below bit 16.
CREATE FUNCTION largest_value(given regtype, modifier integer) RETURNS numeric
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	declared record;
BEGIN
	SELECT t.typname, t.typbasetype, t.typtypmod, t.typelem, t.typcategory INTO declared
	FROM pg_type t WHERE t.oid = given;

	RETURN CASE
		WHEN declared.typbasetype <> 0
			THEN snowflake_private.largest_value(declared.typbasetype::regtype, declared.typtypmod)
		WHEN declared.typcategory = 'A' THEN snowflake_private.largest_value(declared.typelem::regtype, modifier)
		WHEN declared.typname IN ('varchar', 'bpchar') AND modifier > 0 THEN trunc(10.0 ^ least(modifier - 4, 19)) - 1
		WHEN declared.typname = 'numeric' AND modifier > 0
			THEN trunc(10.0 ^ greatest((modifier - 4 >> 16) - (modifier - 4 & 1023), 0)) - 1
		ELSE CASE declared.typname WHEN 'int2' THEN 32767 WHEN 'int4' THEN 2147483647
			WHEN 'int8' THEN 9223372036854775807 WHEN 'float4' THEN 16777216 WHEN 'float8' THEN 9007199254740992 END
	END;
END $$;
COMMENT ON FUNCTION largest_value IS 'the number up to which a type, or its element, holds every integer, or NULL';

CREATE FUNCTION is_narrow(given regtype, modifier integer) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (snowflake_private.largest_value(given, modifier) < 9223372036854775807) IS TRUE;
END $$;
COMMENT ON FUNCTION is_narrow IS 'whether a type, or its element, holds serial IDs but no Snowflake ID';
