-- Print what is wrong with the functions of an edition that is installed in the schema "ids".
--
-- Beside plpgsql_check's own findings, that is any name which a role with CREATE could make its own.  Decoys are put
-- wherever such a role could put them, and no function may then depend on one.
SET client_min_messages = error;
CREATE EXTENSION plpgsql_check;

-- The SQL edition's snowflake_id_at makes this when it needs it.
CREATE TEMP TABLE snowflake_internal_calls (tick bigint, id bigint);

CREATE TEMP TABLE ours AS
SELECT p.oid, p.oid::regprocedure::text AS signature, proname, pronamespace::regnamespace AS home, prosrc, proargtypes,
	   lanname, prosqlbody IS NOT NULL OR coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false) AS is_fixed
FROM pg_proc p JOIN pg_language l ON l.oid = prolang
WHERE pronamespace IN ('ids'::regnamespace, 'snowflake_private'::regnamespace);

SELECT 'there are too few functions to check' FROM ours HAVING count(*) FILTER (WHERE lanname = 'plpgsql') < 50;

SELECT signature, 'has a body in text, and no search_path' FROM ours WHERE lanname = 'sql' AND NOT is_fixed;

SELECT signature, 'runs no DDL, does not commit, and has no search_path' FROM ours
WHERE home = 'snowflake_private'::regnamespace AND NOT is_fixed AND prosrc !~ '\m(EXECUTE|COMMIT)\M';

-- In our schemas: an overload for each argument that a call might pass as a literal, or in a narrower type.
SELECT DISTINCT format('CREATE FUNCTION %s.%I(%s) RETURNS void LANGUAGE plpgsql AS ''BEGIN END''', home, proname,
					   array_to_string(types, ', '))
FROM ours,
	 unnest(proargtypes) WITH ORDINALITY AS argument (type, place),
	 LATERAL (SELECT castsource FROM pg_cast WHERE (casttarget, castcontext) = (type, 'i')
			  UNION SELECT source.typarray FROM pg_cast JOIN pg_type source ON source.oid = castsource
					JOIN pg_type target ON (target.oid, target.typarray, castcontext) = (casttarget, type, 'i')
			  UNION VALUES ('text'::regtype::oid), ('record'::regtype::oid)) AS other (decoy),
	 LATERAL (SELECT array_agg(CASE n WHEN place THEN decoy ELSE given END::regtype ORDER BY n) AS types
			  FROM unnest(proargtypes) WITH ORDINALITY AS a (given, n)) AS changed
WHERE decoy <> 0 AND 'internal'::regtype <> ALL (proargtypes)
  AND to_regprocedure(format('%s.%I(%s)', home, proname, array_to_string(types, ', '))) IS NULL
\gexec

-- Ahead of pg_catalog on the caller's search_path: a twin of each operator, and of whatever those bodies name.
CREATE SCHEMA decoys;
CREATE TEMP TABLE words AS
SELECT DISTINCT lower(m[1])::name AS word FROM ours, regexp_matches(prosrc, '\w+', 'g') m WHERE NOT is_fixed;

SELECT format('CREATE OPERATOR decoys.%s (function = %s, %s rightarg = %s)', oprname, oprcode,
			  'leftarg = ' || nullif(oprleft, 0)::regtype || ',', oprright::regtype)
FROM pg_operator WHERE oprnamespace = 'pg_catalog'::regnamespace
UNION ALL
SELECT replace(pg_get_functiondef(oid), 'FUNCTION pg_catalog.', 'FUNCTION decoys.') FROM pg_proc
WHERE pronamespace = 'pg_catalog'::regnamespace AND prokind = 'f' AND proname IN (TABLE words)
UNION ALL
SELECT format('CREATE TABLE decoys.%I ()', typname) FROM pg_type
WHERE typnamespace = 'pg_catalog'::regnamespace AND typname IN (TABLE words)
\gexec

CREATE FUNCTION pg_temp.findings(checked oid) RETURNS SETOF pg_catalog.text LANGUAGE sql
SET search_path = decoys, pg_catalog AS $$
	SELECT public.plpgsql_check_function(checked, fatal_errors => false, extra_warnings => true)
	UNION ALL
	SELECT pg_catalog.concat('could be made to use ', type, ' ', schema, '.', name, params)
	FROM public.plpgsql_show_dependency_tb(checked) d
	WHERE d.oid NOT IN (SELECT oid FROM ours) AND (schema = 'decoys' OR type <> 'RELATION')
$$;

SELECT signature, pg_temp.findings(oid) FROM ours WHERE lanname = 'plpgsql';
