-- What an expression says to an ID, without running code that a user wrote.

-- The planner folds what it can of the condition, with the other columns unknown, and nothing is executed.
--
-- accepts    it is true or NULL whatever they hold
-- refuses    it is false whatever they hold
-- fails      it raises an error, such as an overflow
-- mistyped   it is not valid for a bigint
-- depends    on the other columns, or on a function that is not immutable
CREATE FUNCTION verdict(condition text, tbl regclass, col name, held jsonb, ids bigint[], OUT verdict text,
	OUT complaint text)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
	wide CONSTANT regtype := coalesce((
		SELECT snowflake_private.wide_type(snowflake_private.base_type(atttypid::regtype)) FROM pg_attribute
		WHERE (attrelid, attname) = (tbl, col)), 'bigint');
	unknowns text;
	id bigint;
	plan json;
BEGIN
	SELECT string_agg(format(', (SELECT NULL::%s) AS %I',
		CASE WHEN held -> attrelid::text ? attname THEN snowflake_private.wide_type(base) ELSE base END, attname), '')
	INTO unknowns
	FROM pg_attribute, snowflake_private.base_type(atttypid::regtype) AS base
	WHERE attrelid = tbl AND NOT attisdropped AND attname <> col AND strpos(condition, quote_ident(attname)) > 0;

	FOREACH id IN ARRAY ids LOOP
		EXECUTE format(
			'EXPLAIN (VERBOSE, FORMAT JSON) SELECT (%s) IS NOT FALSE FROM (SELECT %L::%s AS %I%s) AS trial',
			condition, CASE wide WHEN 'bigint'::regtype THEN id::text ELSE ARRAY[id]::text END, wide, col, unknowns)
		INTO plan;
		verdict := CASE plan #>> '{0,Plan,Output,0}' WHEN 'true' THEN 'accepts' WHEN 'false' THEN 'refuses'
													 ELSE 'depends' END;
		EXIT WHEN verdict <> 'accepts';
	END LOOP;
EXCEPTION
	WHEN data_exception OR program_limit_exceeded THEN
		SELECT 'fails', SQLERRM INTO verdict, complaint;
	WHEN undefined_function OR ambiguous_function OR datatype_mismatch OR cannot_coerce THEN
		SELECT 'mistyped', SQLERRM INTO verdict, complaint;
	WHEN syntax_error_or_access_rule_violation THEN
		verdict := 'depends';
END $$;
COMMENT ON FUNCTION verdict IS 'what a condition says to these IDs in one column';

-- Building a partition's constraint already folds the key's expressions, so this is asked first.
CREATE FUNCTION partitioning_code(tbl regclass) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	RETURN (
		SELECT min(coalesce((snowflake_private.expression_uses(p.partexprs::text)).user_code,
							(SELECT 'operator class ' || min(opcname) FROM pg_opclass
							 WHERE oid = ANY (p.partclass) AND oid >= 16384)))
		FROM snowflake_private.table_tree(pg_partition_root(tbl)) AS member
			 JOIN pg_partitioned_table p ON p.partrelid = member);
END $$;
COMMENT ON FUNCTION partitioning_code IS 'a user''s code in any partition key of this table''s tree';
