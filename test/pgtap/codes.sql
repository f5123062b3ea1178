-- Public codes, against an implementation on pgcrypto and numeric.
-- For both editions.
\ir setup.psql
SELECT plan(35);
CREATE EXTENSION pgcrypto;

CREATE FUNCTION reference_code(id bigint, key bytea, prefix text) RETURNS text LANGUAGE sql AS $$
	SELECT CASE prefix WHEN '' THEN '' ELSE prefix || '_' END ||
		   string_agg(substr('0123456789abcdefghjkmnpqrstvwxyz', 1 + mod(div(number, trunc(32::numeric ^ place)), 32)::integer, 1), '' ORDER BY place DESC)
	FROM (SELECT sum(get_byte(block, n) * trunc(256::numeric ^ (15 - n))) AS number
		  FROM encrypt(int8send(id) || substr(digest(prefix, 'sha256'), 1, 8), key, 'aes-ecb/pad:none') AS block, generate_series(0, 15) n) AS whole,
		 generate_series(0, 25) place
$$;

CREATE TABLE codes AS
SELECT *, snowflake_to_code(id, key, prefix) AS code
FROM (SELECT pick('0', '9223372036854775807', random_between(0, 9223372036854775807)::text, n::text)::bigint AS id,
			 substr(sha256(int4send(n / 3)), 1, pick('16', '32')::integer) AS key,
			 pick('', 'ord', 'oil_10', '_', repeat('z', 32)) AS prefix
	  FROM generate_series(1, 2000) n) AS drawn;

SELECT is(count(*), 2000::bigint, 'codes agree with pgcrypto') FROM codes WHERE code = reference_code(id, key, prefix);
SELECT is(count(*) FILTER (WHERE snowflake_from_code(form, key, prefix) = id), 2000::bigint, 'a code reads back: ' || typed)
FROM codes, LATERAL (VALUES
	('as it is', code),
	('in capitals', upper(code)),
	('with spaces around it', E' \t' || code || E'\r\n'),
	('with hyphens', regexp_replace(code, '(....)', '\1-', 'g')),
	('with letters for 0 and 1', left(code, -26) || translate(right(code, 26), '01', 'Ol')),
	('with the other letter for 1', left(code, -26) || translate(right(code, 26), '1', 'I'))
) AS forms (typed, form) GROUP BY typed;

SELECT is(count(snowflake_from_code(form, with_key, with_prefix)), 0::bigint, 'NULL for ' || fault) FROM codes, LATERAL (VALUES
	('another key', code, sha256(key), prefix),
	('another prefix', code, key, 'usr'),
	('a swapped prefix', 'usr_' || right(code, 26), key, 'usr'),
	('a missing prefix', right(code, 26), key, coalesce(nullif(prefix, ''), 'ord')),
	('one wrong digit', left(code, -1) || CASE right(code, 1) WHEN 'a' THEN 'b' ELSE 'a' END, key, prefix),
	('a digit too few', left(code, -1), key, prefix),
	('a digit too many', code || '0', key, prefix),
	('a number beyond 128 bits', left(code, -26) || translate(left(right(code, 26), 1), '01234567', '89abcdef') || right(code, 25), key, prefix),
	('a letter that is no digit', left(code, -1) || 'u', key, prefix),
	('a letter outside ASCII', left(code, -2) || 'é', key, prefix),
	('a space inside', left(code, -5) || ' ' || right(code, 5), key, prefix),
	('nothing', '', key, prefix),
	('more than 256 bytes', code || repeat('-', 256), key, prefix),
	('a negative ID', reference_code(-1 - id, key, prefix), key, prefix)
) AS forms (fault, form, with_key, with_prefix) GROUP BY fault;

\set key '''\\x000102030405060708090a0b0c0d0e0f'''
SELECT is(snowflake_from_code(repeat('0', 50000000), :key), NULL, 'NULL for fifty million digits');
SELECT is(snowflake_to_code(175928847299117063, :key, 'ord'), 'ord_5zkhcp1qg3k4x60myxpx1m2mv6', 'a stored code keeps its released value');

SELECT matches(outcome(format('SELECT snowflake_%s, %s)', call, arguments)), expected, format('%s, %s)', call, arguments))
FROM unnest(ARRAY['to_code(1', 'from_code(''x''']) AS call, (VALUES
	($$'secret'$$, '^22023(?!.*secret).*has 6 bytes'),
	($$''$$, '^22023.*has 0 bytes'),
	($$'00112233445566778899AABBCCDDEEFF'$$, '^22023(?!.*0011).*undecoded'),
	($$sha256(''), 'Secret'$$, '^22023(?!.*Secret).*prefix'),
	($$sha256(''), repeat('a', 33)$$, '^22023.*has 33 bytes')
) AS cases (arguments, expected);
SELECT matches(outcome($$SELECT snowflake_to_code(-1, sha256(''))$$), '^22003', 'a negative ID has no code');

CREATE TABLE orders AS SELECT n::bigint AS id FROM generate_series(1, 10000) n;
ALTER TABLE orders ADD PRIMARY KEY (id);
SET LOCAL plan_cache_mode = force_generic_plan;
PREPARE by_code AS SELECT * FROM orders WHERE id = snowflake_from_code($1, :key, 'ord');
SELECT matches(plan_of($$EXECUTE by_code('x')$$), 'Index Cond: \(id = snowflake_from_code', 'a lookup by code uses the key');

SELECT * FROM finish();
ROLLBACK;
