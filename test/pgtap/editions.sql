-- The two editions side by side, on seeded random input.  They must agree on every result and every error.
SELECT current_setting('server_version_num')::integer < 150000 AS too_old \gset
\if :too_old
	\echo 1..0 # SKIP the SQL edition needs PostgreSQL 15
	\quit
\endif
BEGIN;
SET LOCAL client_min_messages = error;
\set install `scripts/sql-edition --schema plain`
:install
DROP SCHEMA snowflake_private CASCADE;  -- makes way for the extension
\ir setup.psql
SELECT plan(18);
CREATE EXTENSION pgcrypto;

CREATE FUNCTION answer(home text, call text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text;
	detail text;
	hint text;
BEGIN
	EXECUTE format('SELECT %s.snowflake_%s::text', home, call) INTO result;
	RETURN concat('is ', result);
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
	RETURN concat_ws(' | ', SQLSTATE, SQLERRM, detail, hint);
END $$;

CREATE TABLE calls (topic text, call text);

-- IDs and times of any size, many of them at the edges of the format and of a tick.
CREATE TABLE drawn AS
SELECT format('%L, %L', epoch, layout) AS format,
	   least(pick(random_between(0, last_id)::text, random_between(0, least(last_id, 2::numeric ^ random_between(1, 62)))::text,
				  last_id::text, (last_id + 1)::text, '-1', '0')::numeric, 9223372036854775807)::bigint AS id,
	   CASE WHEN random() < 0.05 THEN pick('infinity', '-infinity', '0044-03-15 BC', '294276-12-31 23:59:59.999999')::timestamptz
			ELSE from_unix_us(least((epoch_ms + tick * tick_ms) * 1000 + pick('-1', '0', '1', '999')::integer, 9e18)) END AS moment,
	   random_between(0, trunc(2::numeric ^ node_bits * 1.05)) AS node,
	   random_between(0, trunc(2::numeric ^ sequence_bits * 1.05)) AS sequence
FROM (SELECT f.*, trunc(2::numeric ^ (time_bits + node_bits + sequence_bits)) - 1 AS last_id,
			 pick(random_between(0, trunc(2::numeric ^ time_bits))::text, '0', trunc(2::numeric ^ time_bits)::text,
				  random_between(0, 1e11)::text)::numeric AS tick
	  FROM random_formats(500) f, generate_series(1, 3)) AS f;
INSERT INTO drawn
SELECT quote_literal(preset), random_between(0, 9223372036854775807), from_unix_us(random_between(1e15, 4e15)), 0, random_between(0, 255)
FROM unnest(snowflake_internal_presets()) AS preset, generate_series(1, 30);

INSERT INTO calls
SELECT split_part(call, '(', 1), call FROM drawn, unnest(ARRAY[
	format('to_timestamp(%s, %s)', id, format), format('decode(%s, %s)', id, format), format('from_timestamp(%L, %s)', moment, format),
	format('compose(%L, %s, %s, %s)', moment, node, sequence, format)]) AS call;

INSERT INTO calls
SELECT 'the default format', call FROM (SELECT * FROM drawn LIMIT 200) d, unnest(ARRAY[
	format('to_timestamp(%s)', id), format('decode(%s)', id), format('from_timestamp(%L)', moment), format('compose(%L, 5, 6)', moment),
	format('internal_max_id(%L::timestamptz, %L)', moment, id % 2 = 0)]) AS call
UNION ALL
SELECT 'NULL', unnest('{to_timestamp(NULL),decode(NULL),"to_timestamp(1, NULL)","to_timestamp(1, ''0'', NULL)",from_timestamp(NULL)}'::text[])
UNION ALL
VALUES ('presets', 'internal_presets()');

INSERT INTO calls
SELECT 'codes', call
FROM (SELECT random_between(-1e17, 9223372036854775807)::bigint AS id, substr(sha256(int4send(n)), 1, pick('16', '32', '32', '5')::integer) AS key,
			 pick('', 'ord', 'oil_10', 'Bad') AS prefix FROM generate_series(1, 300) n) AS drawn,
	 substring(answer('public', format('to_code(%s, %L, %L)', id, key, prefix)) FROM '^is (.*)') AS code,
	 unnest(ARRAY[format('to_code(%s, %L, %L)', id, key, prefix),
				  format('from_code(%L, %L, %L)', overlay(code PLACING pick('', '-', ' ', 'O', 'l', 'z') FROM random_between(1, 30)::integer
														  FOR random_between(0, 1)::integer), key, prefix)]) AS call;

CREATE FUNCTION random_json(depth integer) RETURNS text LANGUAGE sql AS $$
	SELECT CASE WHEN depth = 0 OR random() < 0.2
				THEN pick('7', '-0', '1.50', '5.0', '9007199254740991', '-9007199254740992', '1e45', '1e-9', '"7"', 'null', 'true', '[]', '{}')
				WHEN random() < 0.5 THEN format('[%s, %s]', random_json(depth - 1), random_json(depth - 1))
				ELSE format('{"%s": %s, "%s": %s}', pick('id', 'a'), random_json(depth - 1), pick('ids', 'b'), random_json(depth - 1)) END
$$;
INSERT INTO calls SELECT 'JSON', format('json_safe(%L, %L)', random_json(4), pick('{}', '{id}', '{ids,NULL,a}')) FROM generate_series(1, 300);

CREATE TABLE answers AS SELECT *, answer('public', call) AS c, answer('plain', call) AS sql FROM calls;
SELECT is(min(concat_ws(E'\n', call, c, sql)) FILTER (WHERE c <> sql), NULL, format('the editions agree: %s', topic)) FROM answers GROUP BY topic;
SELECT is(count(*) FILTER (WHERE c ~ '^is .') > 5000 AND count(DISTINCT left(c, 5)) FILTER (WHERE c !~ '^is') = 3, true,
		  'on thousands of results, and three kinds of errors') FROM answers;

CREATE TABLE many AS SELECT random_between(0, 9223372036854775807)::bigint AS id FROM generate_series(1, 50000);
SELECT is(count(*) FILTER (WHERE snowflake_to_timestamp(id) = plain.snowflake_to_timestamp(id)
							 AND snowflake_to_timestamp(id, '2060-01-01') = plain.snowflake_to_timestamp(id, '2060-01-01')),
		  50000::bigint, 'the inlined arithmetic is exact') FROM many;
SELECT doesnt_match(plan_of('SELECT plain.snowflake_to_timestamp(id) FROM many', 'VERBOSE'), 'snowflake_(to_timestamp|internal_time|internal_planned)',
					'and is inlined');
SELECT matches(outcome('CREATE INDEX ON many (plain.snowflake_to_timestamp(id))'), '^42P17', 'but no index may rely on the database''s format');

CREATE FUNCTION mutate(original text) RETURNS text LANGUAGE sql AS $$
	SELECT overlay(original PLACING pick('', '', ' ', '-', '+', '/', ':', '.', ',', '_', '=', '|', 'T', 'z', 's', random_between(0, 99)::text)
				   FROM random_between(1, length(original) + 1)::integer FOR random_between(0, 1)::integer)
$$;
CREATE TABLE spellings (spelling text, call text);
INSERT INTO spellings
SELECT spelling, 'to_timestamp(0, %L)' FROM unnest(ARRAY[
	E' DisCord\t', '1420070400000', '1_420_070_400_000L', '1,420,070,400,000 ms', U&'1\00A0420\00A0070\00A0400\00A0000', '0', '2015-01-01',
	'2015/1/1', '2016-02-29T10:20:30.400Z', '2015-01-01 05:30 +05:30', '2014-12-31 19:00:00-0500', '2015-01-01 08:00 UTC+8']) AS spelling
UNION ALL
SELECT spelling, 'decode(123456789012, ''0'', %L)' FROM unnest(ARRAY[
	'Sonyflake', '41/5/5/12', '1/41/10/12', '41-10-12', '41, 10, 12', '| 1 | 41 | 10 | 12 |', '41:5+5:12', '1+41+10+12',
	'42/5/5/12', '1/41/5/5/12', 'time=42 node=10 seq=12',
	' 41 / 10 / 12 ', '31/5+5/12', 'time=30, sequence=8, node=6+6, tick=10ms', 'TIME: 28 bits; node: 12; seq: 13 tick: 0.5s',
	'tick=1 second time=28 node=22 sequence=13']) AS spelling;
CREATE TABLE readings AS
SELECT is_clean, call, answer('public', call) AS c, answer('plain', call) AS sql
FROM (SELECT n = 0 AS is_clean, format(call, CASE n WHEN 0 THEN spelling ELSE mutate(spelling) END) AS call
	  FROM spellings, generate_series(0, 200) n OFFSET 0) AS typed;
SELECT is(min(call) FILTER (WHERE c <> sql OR c !~ '^is'), NULL, 'both read the usual spellings') FROM readings WHERE is_clean;
SELECT is(min(concat_ws(E'\n', call, c, sql)) FILTER (WHERE c <> sql AND sql !~ '^22023 \| invalid (epoch|layout) .*\. \| Use a preset'), NULL,
		  'mangled text means the same to the SQL edition, or is refused with a cause') FROM readings;
SELECT is(count(*) FILTER (WHERE sql ~ '^is') BETWEEN 500 AND 4000, true, 'and both happen often') FROM readings;

SELECT bag_eq($$SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid), provolatile, proparallel FROM pg_proc
				WHERE pronamespace = 'plain'::regnamespace AND proname !~ '_internal_'$$,
			  $$SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid), provolatile, proparallel FROM pg_proc
				WHERE pronamespace = 'public'::regnamespace AND proname ~ '^snowflake_(?!internal_|lastval)'$$,
			  'the editions have the same functions, but for snowflake_lastval');

SET LOCAL snowflake.epoch = 'sonyflake';
SELECT plain.snowflake_setup(7, 'sonyflake'), snowflake_advance(0) \gset
SELECT results_eq($$SELECT problem, node_id, epoch, layout, format, format_recorded, exhausted_at, ids_per_second, system_identifier,
						   in_recovery, (SELECT last_value FROM plain.snowflake_state_layout) FROM plain.snowflake_status$$,
				  $$SELECT problem, node_id, epoch, layout, format, format_recorded, exhausted_at, ids_per_second, system_identifier,
						   in_recovery, (SELECT last_value FROM snowflake_state_layout) FROM snowflake_status$$,
				  'and the same status and record');

SELECT * FROM finish();
ROLLBACK;
