-- What an expression says to an ID, without running code that a user wrote.

-- A stored tree names every function, operator and cast by its OID, and those of users start at 16384.
CREATE OR REPLACE FUNCTION snowflake_internal_user_code(tree text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
	decoders CONSTANT oid[] := ARRAY[
		'@extschema@.snowflake_to_timestamp(bigint)', '@extschema@.snowflake_to_timestamp(bigint, text, text)',
		'@extschema@.snowflake_decode(bigint)', '@extschema@.snowflake_decode(bigint, text, text)',
		'@extschema@.snowflake_from_timestamp(timestamptz)',
		'@extschema@.snowflake_from_timestamp(timestamptz, text, text)'
	]::regprocedure[];
BEGIN
	RETURN (
		WITH named AS (
			SELECT m[1] AS field, m[2]::oid AS id
			FROM regexp_matches(tree, ':(funcid|opno|resulttype|consttype) ([0-9]{5,10}) ', 'g') m)
		SELECT min(CASE field WHEN 'funcid' THEN 'function ' || id::regprocedure
							  WHEN 'opno' THEN 'operator ' || id::regoperator
							  ELSE 'type ' || id::regtype END)
		FROM named
		WHERE id >= 16384 AND id <> ALL (decoders)
		  AND (field IN ('funcid', 'opno') OR (SELECT typtype <> 'e' FROM pg_type WHERE oid = id)));
END $$;
COMMENT ON FUNCTION snowflake_internal_user_code(text) IS
	'internal: a function, operator or type of a user''s that a stored expression relies on';

-- The planner folds what it can of the condition, with the other columns unknown, and nothing is executed.
--
-- accepts    it is true or NULL whatever they hold
-- refuses    it is false whatever they hold
-- fails      it raises an error, such as an overflow
-- mistyped   it is not valid for a bigint
-- depends    on the other columns, or on a function that is not immutable
CREATE OR REPLACE FUNCTION snowflake_internal_verdict(condition text, tbl regclass, col name, held jsonb, ids bigint[],
	OUT verdict text, OUT complaint text)
LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE AS $$
DECLARE
	unknowns text;
	id bigint;
	plan json;
BEGIN
	SELECT string_agg(format(', (SELECT NULL::%s) AS %I',
		CASE WHEN held -> attrelid::text ? attname THEN 'bigint'::regtype
			 ELSE @extschema@.snowflake_internal_base_type(atttypid::regtype) END, attname), '')
	INTO unknowns
	FROM pg_attribute
	WHERE attrelid = tbl AND NOT attisdropped AND attname <> col AND strpos(condition, quote_ident(attname)) > 0;

	FOREACH id IN ARRAY ids LOOP
		EXECUTE format(
			'EXPLAIN (VERBOSE, FORMAT JSON) SELECT (%s) IS NOT FALSE FROM (SELECT %L::bigint AS %I%s) AS trial',
			condition, id, col, unknowns) INTO plan;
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
COMMENT ON FUNCTION snowflake_internal_verdict(text, regclass, name, jsonb, bigint[]) IS
	'internal: what a condition says to these IDs in one column';

-- Building a partition's constraint already folds the key's expressions, so this is asked first.
CREATE OR REPLACE FUNCTION snowflake_internal_partitioning_code(tbl regclass) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
	RETURN (
		SELECT min(coalesce(@extschema@.snowflake_internal_user_code(p.partexprs::text),
							(SELECT 'operator class ' || min(opcname) FROM pg_opclass
							 WHERE oid = ANY (p.partclass) AND oid >= 16384)))
		FROM @extschema@.snowflake_internal_table_tree(pg_partition_root(tbl)) AS member
			 JOIN pg_partitioned_table p ON p.partrelid = member);
END $$;
COMMENT ON FUNCTION snowflake_internal_partitioning_code(regclass) IS
	'internal: a user''s code in any partition key of this table''s tree';
