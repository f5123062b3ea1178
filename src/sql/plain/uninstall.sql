-- Remove the SQL edition: all of it, or nothing while something of the user's depends on it.
DECLARE
	home CONSTANT oid := to_regnamespace('@extschema@');
	functions CONSTANT regprocedure[] := ARRAY(
		SELECT oid FROM pg_proc WHERE pronamespace = home AND starts_with(proname, 'snowflake_internal_')
		UNION SELECT oid FROM pg_proc WHERE proname = 'snowflake_internal_home_row' AND pg_has_role(proowner, 'USAGE')
		UNION SELECT to_regprocedure(signature) FROM unnest(ARRAY[@signatures@]) AS signature
			  WHERE to_regprocedure(signature) IS NOT NULL);
	relations CONSTANT regclass[] := ARRAY(
		SELECT oid FROM pg_class WHERE relnamespace = home AND relname ~ '@relations@'
								   AND relkind IN ('c', 'v', 'm', 'S')
		UNION
		SELECT oid FROM pg_class WHERE relname = 'snowflake_internal_home' AND pg_has_role(relowner, 'USAGE'));
	dependents text;
	statement text;
BEGIN
	IF EXISTS (SELECT FROM pg_extension WHERE (extname, extnamespace) = ('snowflake', home))
		OR cardinality(relations) = 0
	THEN
		RAISE 'schema % has no SQL edition of snowflake', '@extschema@' USING
			ERRCODE = 'undefined_object',
			DETAIL = 'There is nothing to remove.',
			HINT = 'Pass the schema that has it as --schema. The extension is removed with DROP EXTENSION.';
	END IF;

	WITH ours (catalog, id) AS (
		SELECT 'pg_proc'::regclass, unnest(functions)::oid
		UNION ALL SELECT 'pg_class'::regclass, unnest(relations)::oid
		UNION ALL SELECT tableoid, oid FROM pg_rewrite WHERE ev_class = ANY (relations)
		UNION ALL SELECT t.tableoid, unnest(ARRAY[t.oid, typarray]) FROM pg_type t WHERE typrelid = ANY (relations))
	SELECT string_agg(DISTINCT regexp_replace(pg_describe_object(classid, objid, objsubid), '^rule _RETURN on ', ''),
					  E'\n')
	INTO dependents FROM pg_depend
	WHERE deptype = 'n' AND (refclassid, refobjid) IN (TABLE ours) AND (classid, objid) NOT IN (TABLE ours);
	IF dependents IS NOT NULL THEN
		RAISE 'cannot remove the SQL edition of snowflake because other objects depend on it' USING
			ERRCODE = 'dependent_objects_still_exist',
			DETAIL = dependents,
			HINT = 'Nothing was removed. snowflake_revert_tables() feeds keys from sequences again. Drop or change '
				   'the rest.';
	END IF;

	-- Without CASCADE, so that nothing of the user's goes with them.
	FOR statement IN
		SELECT format('DROP %s %s', kind, string_agg(name, ', '))
		FROM (SELECT 2, 'ROUTINE', unnest(functions)::text
			  UNION ALL
			  SELECT k.place, k.kind, oid::regclass::text
			  FROM pg_class JOIN (VALUES (1, 'v', 'VIEW'), (1, 'm', 'MATERIALIZED VIEW'), (3, 'c', 'TYPE'),
										 (4, 'S', 'SEQUENCE')) AS k (place, letter, kind) ON letter = relkind::text
			  WHERE oid = ANY (relations)) AS member (place, kind, name)
		GROUP BY place, kind ORDER BY place
	LOOP
		EXECUTE statement;
	END LOOP;
END;
