-- An HTTP API may offer the users' schema to anyone, so nothing in it may run text that its caller supplies.
-- For both editions.
CREATE TEMP TABLE others AS SELECT oid FROM pg_proc;
\ir setup.psql
SELECT plan(5);
CREATE EXTENSION pgcrypto;

-- Every argument that can carry text, as such or inside an array, a document or a row.
CREATE VIEW text_takers AS
SELECT p.oid, p.proname::text, p.prokind, p.prosrc, p.proargtypes::regtype[] AS types, place
FROM pg_proc p, unnest(p.proargtypes) WITH ORDINALITY AS argument (type, place), pg_type t
WHERE p.pronamespace = 'public'::regnamespace AND (p.proname ~ '^(snowflake|careless)_')
  AND t.oid = type AND (t.typcategory IN ('S', 'U', 'C') OR t.typcategory = 'A' AND type <> 'regclass[]'::regtype);

-- The first line of defence is by reading.  A function that joins this list needs an argument for why it is safe.
-- The statements that store a format and a node ID are made from numbers alone.
SELECT set_eq($$SELECT proname FROM text_takers WHERE prosrc ~* '\mexecute\M(?!'')|snowflake_private|_to_xml|ts_stat'$$,
			  '{snowflake_adopt,snowflake_adopt_plan,snowflake_convert,snowflake_convert_plan,snowflake_widen,snowflake_widen_plan}'::text[]
			  || CASE WHEN NOT :c_edition THEN '{snowflake_internal_crypt,snowflake_internal_write_chosen,snowflake_internal_write_home}'::text[] END,
			  'only a column''s name, the prefix of a code and a format come near dynamic SQL');

-- The second is by trying.  A sequence moves even if the call fails afterwards.
CREATE SEQUENCE tripwire;
CREATE FUNCTION trip(bytea DEFAULT '', bytea DEFAULT '', text DEFAULT '') RETURNS bigint RETURN nextval('tripwire');
CREATE TABLE target (id serial PRIMARY KEY);
INSERT INTO target DEFAULT VALUES;

CREATE FUNCTION sample(type regtype, content text) RETURNS text LANGUAGE sql AS $$
	SELECT format('%s::%s', CASE
		WHEN type = 'regclass'::regtype THEN '''target'''
		WHEN type = 'regclass[]'::regtype THEN '''{target}'''
		WHEN type = 'bytea'::regtype THEN 'sha256(''key'')'
		WHEN type = 'jsonb'::regtype THEN format('jsonb_build_object(%L, %1$L)', content)
		WHEN typcategory = 'A' THEN format('ARRAY[%s]', public.sample(typelem, content))
		WHEN typcategory = 'C' THEN (SELECT format('ROW(%s)', string_agg(public.sample(atttypid, content), ', ' ORDER BY attnum))
									 FROM pg_attribute WHERE attrelid = typrelid)
		WHEN typcategory = 'S' THEN quote_literal(content)
		WHEN typcategory = 'D' THEN 'now()'
		ELSE '''1''' END, type)
	FROM pg_type WHERE oid = type
$$;

CREATE FUNCTION runners() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	attempt record;
BEGIN
	FOR attempt IN
		SELECT proname, format('%s public.%I(%s)', CASE prokind WHEN 'p' THEN 'CALL' ELSE 'SELECT' END, proname, (
			SELECT string_agg(sample(type, CASE WHEN n = place THEN payload ELSE filler END), ', ' ORDER BY n)
			FROM unnest(types) WITH ORDINALITY AS argument (type, n))) AS call
		FROM text_takers, unnest('{"",twitter}'::text[]) AS filler, unnest(ARRAY[
			'trip', 'SELECT public.trip()', 'public.trip() > 0', ''' || public.trip() || ''', '"; SELECT public.trip(); --',
			'1; SELECT public.trip(); --', '1); SELECT public.trip(); --', '''); SELECT public.trip(); --',
			'SELECT) SELECT public.trip(); --']) AS payload
	LOOP
		PERFORM setval('tripwire', 1);
		PERFORM outcome(attempt.call);
		IF nextval('tripwire') > 2 THEN
			RETURN NEXT attempt.proname;
		END IF;
	END LOOP;
END $$;

SELECT cmp_ok(count(DISTINCT proname), '>=', 14::bigint, 'many functions take text') FROM text_takers;
SELECT is_empty('SELECT runners()', 'and none runs it');

CREATE PROCEDURE careless_statements(list text[]) LANGUAGE plpgsql AS $$ BEGIN EXECUTE list[1]; END $$;
CREATE FUNCTION careless_condition(tbl regclass, condition text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('SELECT FROM %s WHERE %s', tbl, condition);
END $$;
CREATE FUNCTION careless_caller(condition name) RETURNS void RETURN careless_condition('target', condition);
SELECT set_eq('SELECT runners()', '{careless_statements,careless_condition,careless_caller}'::text[], 'as these would');

SELECT set_eq($$SELECT proname::text FROM pg_proc WHERE prosecdef AND oid NOT IN (TABLE others)$$,
			  CASE WHEN :c_edition THEN '{}' ELSE '{snowflake_nextval,snowflake_internal_home,snowflake_internal_read_home,snowflake_internal_last_given}' END::text[],
			  'nothing runs with its owner''s rights, but for the SQL edition''s generator, the readers of its node ID and its list of past IDs, which take no text');

SELECT * FROM finish();
ROLLBACK;
