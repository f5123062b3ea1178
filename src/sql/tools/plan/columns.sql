-- The columns that a call names.

-- A table with no schema in its name is looked for on the caller's search path.
CREATE FUNCTION named_column(given text, path name[], OUT relation regclass, OUT column_name name)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	part CONSTANT text := $re$(\s*(?:"[^"]*")+\s*|[^".]+)$re$;
	longest CONSTANT integer := 1000;
	parts CONSTANT text[] :=
		regexp_match(CASE WHEN length(given) <= longest THEN given END, format('^(?:%s[.])?%1$s[.]%1$s$', part));
	schemas CONSTANT name[] := coalesce(snowflake_private.readings(parts[1]), path);
	tables CONSTANT name[] := snowflake_private.readings(parts[2]);
	hint CONSTANT text := 'Give each column as table.column or schema.table.column, in an element of its own.';
	column_type regtype;
BEGIN
	IF parts IS NULL THEN
		RAISE 'invalid name of a column: %', quote_nullable(left(given, 200)) USING
			ERRCODE = 'invalid_name',
			DETAIL = 'It does not have two or three parts with dots between them.',
			HINT = hint;
	END IF;

	SELECT c.oid INTO relation FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relname = ANY (tables) AND n.nspname = ANY (schemas) AND n.nspname <> 'pg_catalog'
	ORDER BY array_position(tables, c.relname), array_position(schemas, n.nspname) LIMIT 1;
	IF relation IS NULL THEN
		RAISE 'cannot widen % because its table does not exist', given USING
			ERRCODE = 'undefined_table',
			DETAIL = format('There is no table %I in %s.', tables[1],
							coalesce('schema ' || quote_ident(schemas[CASE WHEN parts[1] IS NOT NULL THEN 1 END]),
									 'the schemas of the search_path')),
			HINT = hint;
	ELSIF (SELECT relkind <> 'f' FROM pg_class WHERE oid = relation) THEN
		PERFORM snowflake_private.check_table(relation, 'widen'::text);
	END IF;

	column_name := snowflake_private.column_name(relation, snowflake_private.readings(parts[3]), hint);
	SELECT atttypid INTO column_type FROM pg_attribute WHERE (attrelid, attname) = (relation, column_name);
	IF column_type <> ALL ('{int2,int4,int2[],int4[]}'::regtype[])
		AND snowflake_private.base_type(column_type) <> ALL ('{int8,int8[]}'::regtype[])
	THEN
		RAISE 'cannot widen column %.%, of type %', relation, quote_ident(column_name), column_type USING
			ERRCODE = 'datatype_mismatch',
			DETAIL = 'Only smallint, integer and their arrays are widened.',
			HINT = 'Leave it out, and change its type with ALTER TABLE if it has to hold IDs of 19 digits.';
	END IF;
END $$;
COMMENT ON FUNCTION named_column IS 'the integer column that [schema.]table.column names, or an error';
